package hub

import (
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

// revisionFrom is all that the hub keeps of a workload object.
func revisionFrom(kind schema.GroupKind, object client.Object) *workload.Revision {
	if placement.Skip(kind, object) != placement.NotSkipped {
		return nil
	}
	return new(placement.RevisionOf(object))
}

// terminating stands for every namespace that is being deleted.
var terminating = &placement.Namespace{}

func namespaceFrom(object client.Object) *placement.Namespace {
	if object.GetDeletionTimestamp() != nil {
		return terminating
	}
	return &placement.Namespace{
		Revision:        placement.RevisionOf(object),
		Labels:          object.GetLabels(),
		VolumesReleased: placement.IsTrue(object.GetAnnotations()[workload.ReleaseVolumesAnnotation]),
	}
}

var running = &workload.Health{Status: workload.HealthCurrent}

// recordFrom keeps what a Placement's status is made from. There is a record for
// every object of the fleet, so it also shares what most have in common.
func recordFrom(object client.Object) *records.Record {
	record := records.From(object)
	if record == nil {
		return nil
	}
	status := &record.Status
	if status.Volumes == 0 { // The volume index needs these.
		record.Object.UID, record.Target.Name = "", ""
	}
	status.AppliedDigest, status.OnCluster = "", nil
	if text, warning := progress.ChiefWarning(status.Warnings); warning != progress.NoWarning {
		status.Warnings = []string{shared(text)}
	}
	record.Target.UID, record.Object.Kind, status.State = shared(record.Target.UID), shared(record.Object.Kind), shared(status.State)
	if status.Error != nil {
		status.Error.Causes = nil
	}
	if status.Health != nil && *status.Health == *running {
		status.Health = running
	}
	return record
}

func shared[T ~string](value T) T { return unique.Make(value).Value() }

// landfallBinding ignores the bindings that a tenant has of other providers.
func landfallBinding(object client.Object) *kcp.Binding {
	binding := kcp.BindingFrom(object)
	switch name := binding.ExportName; {
	case name == provider.PlacementExport, name == provider.WorkloadExport, name == provider.LocationsExport,
		strings.HasPrefix(name, provider.TargetPrefix), strings.HasPrefix(binding.Name, provider.TargetPrefix):
		return binding
	default:
		return nil
	}
}

// compact is the Convert of mirrors that keep whole objects.
func compact[T client.Object](object client.Object) T {
	object.SetManagedFields(nil)
	return object.(T)
}
