package health

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
)

// StageOf says how far controllers have taken a custom object, a load balancer or an
// Ingress. Those can be healthy with no controller at all. Other objects have no stage.
func StageOf(object *unstructured.Unstructured) workload.Stage {
	kind := object.GroupVersionKind().GroupKind()
	serviceType, _, _ := unstructured.NestedString(object.Object, "spec", "type")
	status, _ := object.Object["status"].(map[string]any)
	switch {
	case kind == schema.GroupKind{Kind: "Service"} && serviceType == "LoadBalancer", kind == schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}:
		if addresses, _, _ := unstructured.NestedSlice(status, "loadBalancer", "ingress"); len(addresses) > 0 {
			return workload.StageReady
		}
	case builtin.IsGroup(kind.Group):
		return ""
	case saysReady(status):
		return workload.StageReady
	case len(status) > 0:
		return workload.StageObserved
	}
	return workload.StageAccepted
}

func saysReady(status map[string]any) bool {
	conditions, _ := status["conditions"].([]any)
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return (condition["type"] == "Ready" || condition["type"] == "Available") && condition["status"] == "True"
	})
}
