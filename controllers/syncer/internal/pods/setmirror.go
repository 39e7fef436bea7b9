package pods

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/placement"
)

// MirrorReplicaSet returns what a tenant may see of a ReplicaSet. written is the revision of the Deployment
// that has its template, or else its mirror so far. "kubectl rollout undo" gives the Deployment this
// template and these annotations, so they are exactly the tenant's, with no default and no mark of ours.
func MirrorReplicaSet(live *appsv1.ReplicaSet, written *unstructured.Unstructured) *unstructured.Unstructured {
	spec := map[string]any{}
	for _, field := range []string{"selector", "template"} {
		spec[field], _, _ = unstructured.NestedFieldCopy(written.Object, "spec", field)
	}
	if live.Spec.Replicas != nil {
		spec["replicas"] = int64(*live.Spec.Replicas)
	}
	// The cluster has taken the template, so these paths lead through objects.
	const hash = appsv1.DefaultDeploymentUniqueLabelKey
	_ = unstructured.SetNestedField(spec, live.Labels[hash], "selector", "matchLabels", hash)
	_ = unstructured.SetNestedField(spec, live.Labels[hash], "template", "metadata", "labels", hash)

	status := appsv1.ReplicaSetStatus{Replicas: live.Status.Replicas, ReadyReplicas: live.Status.ReadyReplicas, AvailableReplicas: live.Status.AvailableReplicas}
	status.FullyLabeledReplicas = live.Status.FullyLabeledReplicas
	for _, condition := range live.Status.Conditions {
		condition.Message = "" // The Deployment has the same, and keeps it redacted as Secrets change.
		status.Conditions = append(status.Conditions, condition)
	}
	encoded, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&status) // The type always converts.

	set := &unstructured.Unstructured{Object: map[string]any{"spec": spec, "status": encoded}}
	podLabels, _, _ := unstructured.NestedStringMap(spec, "template", "metadata", "labels")
	set.SetLabels(podLabels)
	annotations := labels.Merge(written.GetAnnotations(), labels.Set{copies.RolloutAnnotation: live.Annotations[copies.RolloutAnnotation]})
	maps.DeleteFunc(annotations, func(key, _ string) bool { return placement.IsBookkeeping(key) })
	set.SetAnnotations(annotations)
	return set
}
