package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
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

// usage returns what all like it would add, given the namespace's pods. If admission has not filled in
// its defaults, it is taken to need as much of anything that it does not name as a pod that it replaces.
func (m Made) usage(pods []unstructured.Unstructured, admitted bool) usage {
	each, u := usageOf(m.Kind, m.Object), usage{}
	for i := range pods {
		pod := &pods[i]
		phase, _, _ := unstructured.NestedString(pod.Object, "status", "phase")
		if m.Replaces == nil || !m.Replaces.Matches(labels.Set(pod.GetLabels())) || phase == string(corev1.PodSucceeded) || phase == string(corev1.PodFailed) {
			continue
		}
		freed := usageOf(provider.Pods, pod)
		u.add(freed, -1)
		for name, amount := range freed {
			if _, named := each[name]; !named && !admitted {
				each[name] = amount
			}
		}
	}
	u.add(each, m.Count)
	return u
}
