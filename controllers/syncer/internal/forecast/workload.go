package forecast

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/provider"
)

var claimKind = provider.Kind{Version: "v1", Resource: "persistentvolumeclaims", Kind: "PersistentVolumeClaim"}

// Made is a pod or a claim that a controller would create for a copy, and how many like it.
type Made struct {
	Kind   provider.Kind
	Object *unstructured.Unstructured
	Count  int64
	// Refusal is set if a quota has refused its dry run, which the rest of the manifests may make room for.
	Refusal *workload.SyncError

	// replaces tells the pods that would go in their place. It is nil for none.
	replaces func(pod metav1.Object) bool
	// asMany is true if there would be as many as it replaces, if that is more than Count.
	asMany bool
	// surges is true if one must start before an old one may stop.
	surges bool
}

// Makes returns the claims and the pod of a change. claims names those that the namespace has, and least is an autoscaler's minimum.
func (c Change) Makes(claims []string, least int64) (made []Made) {
	kind := c.Kind.GroupKind()
	if !builtin.HasPodTemplate(kind) || kind == provider.Pods.GroupKind() || health.Finished(c.Applied) != nil || c.replicas() == 0 {
		return nil
	}
	template, count, name := builtin.PodTemplateOf(c.Applied), max(c.replicas(), least), c.Applied.GetName()
	if kind == copies.StatefulSetKind {
		made = c.addIdentity(&template, claims, count)
	}
	pod := Made{Kind: provider.Pods, Count: count, surges: c.surges(), asMany: kind == copies.CronJobKind || kind.Kind == "DaemonSet"}
	pod.Object = c.madeFrom(provider.Pods, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, name+"-")
	pod.Object.SetOwnerReferences([]metav1.OwnerReference{c.controller()}) // Policies refuse a pod that has none.
	switch selector := c.selector(); {
	case c.IsNew:
	case kind == copies.CronJobKind:
		pod.replaces = func(pod metav1.Object) bool { return isNumbered(pod.GetLabels()[batchv1.JobNameLabel], name+"-") }
	default:
		pod.replaces = func(pod metav1.Object) bool { return selector.Matches(labels.Set(pod.GetLabels())) }
	}
	return append(made, pod)
}

func isNumbered(name, prefix string) bool {
	number, found := strings.CutPrefix(name, prefix)
	return found && strings.Trim(number, "0123456789") == ""
}

// addIdentity gives a StatefulSet's pod what its controller would, and returns the claims that it has yet to make.
func (c Change) addIdentity(pod *corev1.PodTemplateSpec, claims []string, count int64) (made []Made) {
	const longestHash = "5555555555"
	set := as[appsv1.StatefulSet](c.Applied)
	pod.Spec.Hostname, pod.Spec.Subdomain = set.Name+"-0", set.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{appsv1.StatefulSetRevisionLabel: set.Name + "-" + longestHash, appsv1.StatefulSetPodNameLabel: pod.Spec.Hostname})
	for _, claim := range set.Spec.VolumeClaimTemplates {
		prefix := claim.Name + "-" + set.Name + "-"
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: prefix + "0"}}
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
		present := slices.DeleteFunc(slices.Clone(claims), func(name string) bool { return !isNumbered(name, prefix) })
		if missing := count - int64(len(present)); missing > 0 {
			made = append(made, Made{Kind: claimKind, Object: c.madeFrom(claimKind, &claim, prefix), Count: missing})
		}
	}
	return made
}

// LeastReplicas returns the minimum that an autoscaler among some manifests gives an object, or zero.
func LeastReplicas(manifests []*unstructured.Unstructured, object decide.Scaled) (least int64) {
	for _, manifest := range manifests {
		if manifest.GroupVersionKind().GroupKind() == decide.AutoscalerKind && *decide.ScaledBy(manifest) == object {
			least, _, _ = unstructured.NestedInt64(manifest.Object, "spec", "minReplicas")
		}
	}
	return least
}

// replicas returns how many pods run at once. For a DaemonSet or a CronJob it is the least.
func (c Change) replicas() int64 {
	count := int64(1)
	for _, field := range []string{"replicas", "parallelism"} {
		if asked, found, _ := unstructured.NestedInt64(c.Applied.Object, "spec", field); found {
			count = asked
		}
	}
	if completions, found, _ := unstructured.NestedInt64(c.Applied.Object, "spec", "completions"); found {
		succeeded, _, _ := unstructured.NestedInt64(c.Applied.Object, "status", "succeeded")
		count = min(count, max(completions-succeeded, 0))
	}
	if suspended, _, _ := unstructured.NestedBool(c.Applied.Object, "spec", "suspend"); suspended {
		return 0
	}
	return count
}

// surges reports whether a Deployment would roll out, and must start a pod before it may stop one.
func (c Change) surges() bool {
	if c.Kind.GroupKind() != copies.DeploymentKind || c.IsNew {
		return false
	}
	before, after := as[appsv1.Deployment](c.Live).Spec, as[appsv1.Deployment](c.Applied).Spec
	if after.Strategy.RollingUpdate == nil || equality.Semantic.DeepEqual(before.Template, after.Template) {
		return false
	}
	replicas := int(ptr.Deref(after.Replicas, 1))
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(after.Strategy.RollingUpdate.MaxUnavailable, replicas, false)
	surge, _ := intstr.GetScaledValueFromIntOrPercent(after.Strategy.RollingUpdate.MaxSurge, replicas, true)
	return unavailable == 0 && surge > 0 && replicas >= int(ptr.Deref(before.Replicas, 1))
}

func (c Change) selector() labels.Selector {
	if set, found, _ := unstructured.NestedStringMap(c.Applied.Object, "spec", "selector"); found && c.Kind.Group == "" {
		return labels.SelectorFromSet(set) // It is a ReplicationController.
	}
	selector, err := metav1.LabelSelectorAsSelector(as[appsv1.ReplicaSet](c.Applied).Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (c Change) controller() metav1.OwnerReference {
	kind := cmp.Or(map[string]string{copies.DeploymentKind.Kind: provider.ReplicaSets.Kind, copies.CronJobKind.Kind: copies.JobKind.Kind}[c.Kind.Kind], c.Kind.Kind)
	return metav1.OwnerReference{APIVersion: c.Applied.GetAPIVersion(), Kind: kind, Name: c.Applied.GetName(), UID: noUID, Controller: new(true)}
}

// madeFrom keeps of a template's metadata what a controller would.
func (c Change) madeFrom(kind provider.Kind, template metav1.Object, prefix string) *unstructured.Unstructured {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // It is one of Kubernetes' own types.
	object := &unstructured.Unstructured{Object: map[string]any{"spec": content["spec"]}}
	object.SetGroupVersionKind(kind.GroupVersionKind())
	object.SetNamespace(c.Applied.GetNamespace())
	object.SetGenerateName(prefix)
	object.SetLabels(template.GetLabels())
	object.SetAnnotations(template.GetAnnotations())
	return object
}

// UseDefaultAccount is for a pod whose own account is not on the cluster yet.
func (m Made) UseDefaultAccount() {
	unstructured.RemoveNestedField(m.Object.Object, "spec", "serviceAccountName")
	unstructured.RemoveNestedField(m.Object.Object, "spec", "serviceAccount")
}
