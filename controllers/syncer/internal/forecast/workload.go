package forecast

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/provider"
)

// Claims is the kind that a StatefulSet makes besides pods.
var Claims = provider.Kind{Version: "v1", Resource: "persistentvolumeclaims", Kind: "PersistentVolumeClaim"}

// Made is a pod or a claim that a controller would create for a copy, and how many like it.
type Made struct {
	Kind   provider.Kind
	Object *unstructured.Unstructured
	Count  int64
	// Replaces selects the pods that would go in their place. It is nil for none.
	Replaces labels.Selector
	// NeedsRoom is true if one more must fit in the quota as it is now.
	NeedsRoom bool
}

// Makes returns the claims and the pod of a change. claims names those that the namespace has.
func (c Change) Makes(claims []string) (made []Made) {
	kind := c.Kind.GroupKind()
	if !builtin.HasPodTemplate(kind) || kind == provider.Pods.GroupKind() || health.Finished(c.Applied) != nil {
		return nil
	}
	template, count := builtin.PodTemplateOf(c.Applied), c.replicas()
	if count == 0 {
		return nil
	}
	for _, claim := range as[appsv1.StatefulSet](c.Applied).Spec.VolumeClaimTemplates {
		volume, prefix := claim.Name, claim.Name+"-"+c.Applied.GetName()+"-"
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: prefix + "0"}}
		template.Spec.Volumes = append(slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume }), corev1.Volume{Name: volume, VolumeSource: source})
		present := slices.DeleteFunc(slices.Clone(claims), func(name string) bool {
			ordinal, found := strings.CutPrefix(name, prefix)
			return !found || strings.Trim(ordinal, "0123456789") != ""
		})
		if missing := count - int64(len(present)); missing > 0 {
			claim.Status = corev1.PersistentVolumeClaimStatus{}
			made = append(made, Made{Kind: Claims, Object: c.madeFrom(Claims, &claim, prefix), Count: missing, NeedsRoom: true})
		}
	}
	pod := Made{Kind: provider.Pods, Count: count, NeedsRoom: c.IsNew || c.surges()}
	pod.Object = c.madeFrom(provider.Pods, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, c.Applied.GetName()+"-")
	pod.Object.SetOwnerReferences([]metav1.OwnerReference{c.controller()}) // Policies refuse a pod that has none.
	if _, scales, _ := unstructured.NestedInt64(c.Applied.Object, "spec", "replicas"); !c.IsNew && scales {
		pod.Replaces = c.selector()
	} else if !c.IsNew {
		pod.Count = 0 // Its pods come and go as they did.
	}
	return append(made, pod)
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
		count = min(count, completions)
	}
	if suspended, _, _ := unstructured.NestedBool(c.Applied.Object, "spec", "suspend"); suspended {
		return 0
	}
	return count
}

// surges reports whether a Deployment would roll out, and must start a pod before it may stop one.
func (c Change) surges() bool {
	if c.Kind.GroupKind() != copies.DeploymentKind {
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
