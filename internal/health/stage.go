package health

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
)

// StageOf says how far controllers have taken a custom object, a load balancer or an
// Ingress. A move waits for the same on the new target. Other objects have no stage.
func StageOf(object *unstructured.Unstructured) workload.Stage {
	kind := object.GroupVersionKind().GroupKind()
	serviceType, _, _ := unstructured.NestedString(object.Object, "spec", "type")
	status, _ := object.Object["status"].(map[string]any)
	switch {
	case kind == copies.ServiceKind && serviceType == "LoadBalancer", kind == ingressKind:
		if addresses, _, _ := unstructured.NestedSlice(status, "loadBalancer", "ingress"); len(addresses) > 0 {
			return workload.StageReady
		}
	case builtin.IsGroup(kind.Group):
		return ""
	case conditionOf(object, "Ready")["status"] == "True", conditionOf(object, "Available")["status"] == "True":
		return workload.StageReady
	case len(status) > 0:
		return workload.StageObserved
	}
	return workload.StageAccepted
}
