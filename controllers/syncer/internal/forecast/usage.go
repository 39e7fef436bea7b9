package forecast

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	podresources "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

// usage is what counts against a quota, by the names that quotas have for it. An amount that is freed is negative.
type usage corev1.ResourceList

func (u usage) add(other usage, times int64) {
	for name, amount := range other {
		amount, sum := amount.DeepCopy(), u[name].DeepCopy()
		amount.Mul(times)
		sum.Add(amount)
		u[name] = sum
	}
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// countedByName are the resources that a quota can also name without "count/".
var countedByName = []string{"configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets", "services"}

func usageOf(kind provider.Kind, object *unstructured.Unstructured) usage {
	u, name := usage{}, kind.GroupResource().String()
	if u[corev1.ResourceName("count/"+name)] = count(1); slices.Contains(countedByName, name) {
		u[corev1.ResourceName(name)] = count(1)
	}
	switch kind.GroupKind() {
	case copies.ServiceKind:
		u.add(serviceUsage(as[corev1.Service](object).Spec), 1)
	case copies.ClaimKind:
		u.add(claimUsage(as[corev1.PersistentVolumeClaim](object).Spec), 1)
	case provider.Pods.GroupKind():
		u.add(podUsage(new(as[corev1.Pod](object))), 1)
	}
	return u
}

func serviceUsage(spec corev1.ServiceSpec) usage {
	u, ports := usage{}, spec.Ports
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		u[corev1.ResourceServicesLoadBalancers] = count(1)
		if !ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
			ports = slices.DeleteFunc(slices.Clone(ports), func(port corev1.ServicePort) bool { return port.NodePort == 0 })
		}
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer || spec.Type == corev1.ServiceTypeNodePort {
		u[corev1.ResourceServicesNodePorts] = count(len(ports))
	}
	return u
}

func claimUsage(spec corev1.PersistentVolumeClaimSpec) usage {
	size := spec.Resources.Requests[corev1.ResourceStorage]
	u := usage{corev1.ResourceRequestsStorage: size}
	if class := ptr.Deref(spec.StorageClassName, ""); class != "" {
		prefix := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
		u[prefix+corev1.ResourceRequestsStorage], u[prefix+corev1.ResourcePersistentVolumeClaims] = size, count(1)
	}
	return u
}

// podUsage also takes a pod that the cluster has not defaulted, in which a limit stands for a missing request.
func podUsage(pod *corev1.Pod) usage {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, container := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, container.Resources.Limits)
			maps.Copy(requests, container.Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	u, options := usage{}, podresources.PodResourcesOptions{}
	for name, amount := range podresources.PodLimits(pod, options) {
		u["limits."+name] = amount
	}
	for name, amount := range podresources.PodRequests(pod, options) {
		u[name], u["requests."+name] = amount, amount
	}
	return u
}

// usage returns what the copy itself would add.
func (c Change) usage() usage {
	u := usage{}
	if c.IsNew || c.Live != nil {
		u.add(usageOf(c.Kind, c.Applied), 1)
	}
	if !c.IsNew && c.Live != nil {
		u.add(usageOf(c.Kind, c.Live), -1)
	}
	return u
}

// demand is what all that are like one Made would add to a namespace's usage.
type demand struct {
	// lasting is what they add in the end. peaks are what more they need meanwhile, at the start and at the end of a rollout.
	lasting usage
	peaks   []usage
}

// demand takes the namespace's pods. A quota's refusal comes without the defaults that admission has
// filled in. It names some of them, and for the rest a pod that is replaced will do.
func (m Made) demand(pods []unstructured.Unstructured) demand {
	each, old, d := usageOf(m.Kind, m.Object), usage{}, demand{lasting: usage{}}
	var replaced int64
	for i := range pods {
		pod := &pods[i]
		phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
		if m.replaces != nil && m.replaces(pod) && phase != string(corev1.PodSucceeded) && phase != string(corev1.PodFailed) {
			old, replaced = usageOf(provider.Pods, pod), replaced+1
			d.lasting.add(old, -1)
		}
	}
	if m.Refusal != nil {
		named := each
		each = maps.Clone(old)
		maps.Copy(each, named)
		maps.Copy(each, requestedIn(m.Refusal.Message))
	}
	if m.asMany {
		m.Count = max(m.Count, replaced)
	}
	if d.lasting.add(each, m.Count); m.surges && replaced > 0 {
		first := usage{}
		first.add(each, 1)
		first.add(d.lasting, -1)
		d.peaks = []usage{first, old}
	}
	return d
}

var requested = regexp.MustCompile(`requested: (\S+), used: `)

// requestedIn reads a quota's refusal. It is empty unless all of it can be read.
func requestedIn(refusal string) usage {
	u, match := usage{}, requested.FindStringSubmatch(refusal)
	if match == nil {
		return nil
	}
	for pair := range strings.SplitSeq(match[1], ",") {
		name, text, _ := strings.Cut(pair, "=")
		amount, err := resource.ParseQuantity(text)
		if err != nil {
			return nil
		}
		u[corev1.ResourceName(name)] = amount
	}
	return u
}
