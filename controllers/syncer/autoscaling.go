package syncer

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var autoscalerKind = schema.GroupKind{Group: autoscalersResource.Group, Kind: "HorizontalPodAutoscaler"}

// scaled is the object that an autoscaler targets.
type scaled struct {
	kind schema.GroupKind
	name string
}

func targetOf(autoscaler *unstructured.Unstructured) scaled {
	reference, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
	return scaled{schema.FromAPIVersionAndKind(reference["apiVersion"], reference["kind"]).GroupKind(), reference["name"]}
}

// leaveReplicas returns what to apply to a copy whose replicas are its autoscaler's.
// An edit to or from 0 stays as written: 0 is what stops and starts an autoscaler.
func (o *objectPass) leaveReplicas(desired *unstructured.Unstructured, newRevision bool) *unstructured.Unstructured {
	if asked, found, _ := unstructured.NestedInt64(desired.Object, "spec", "replicas"); found && newRevision && (asked == 0 || o.copy.replicas.count == 0) {
		return desired
	}
	desired = desired.DeepCopy()
	unstructured.RemoveNestedField(desired.Object, "spec", "replicas")
	// To let go of a field that nothing else owns yet would reset it.
	if o.copy.replicas.ours && unstructured.SetNestedField(desired.Object, o.copy.replicas.count, "spec", "replicas") == nil {
		desired.SetResourceVersion(o.copy.version)
	}
	return desired
}

// keepCapacity starts a new copy with the replicas that its autoscaler had last
// chosen. After a move it would otherwise take over the load with too few.
func (o *objectPass) keepCapacity(source, desired *unstructured.Unstructured) {
	running, _, _ := unstructured.NestedInt64(source.Object, "status", "replicas")
	if asked, found, _ := unstructured.NestedInt64(source.Object, "spec", "replicas"); running <= asked || found && asked == 0 {
		return
	}
	// The autoscaler's own copy may not be there yet.
	kind, _ := o.settings.kind(autoscalerKind)
	autoscalers, found := o.view.sources.Get(kind)
	if !found {
		return
	}
	for _, autoscaler := range autoscalers.List(o.task.workspace, o.task.namespace) {
		if !autoscaler.skipped && targetOf(autoscaler.content.object()) == (scaled{o.task.kind, o.task.name}) {
			_ = unstructured.SetNestedField(desired.Object, running, "spec", "replicas") // A spec that is no object is the cluster's to refuse.
		}
	}
}
