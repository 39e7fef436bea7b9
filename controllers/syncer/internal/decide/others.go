package decide

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

// Others answers ReadOthers. It is read live, since a late cache would let a database start empty or a Job run twice.
type Others struct {
	Records []OtherRecord
}

// OtherRecord is another target's record of a namespace, or of an object in it.
type OtherRecord struct {
	*records.Record
	// Active is true if the namespace is meant to go on running on that target.
	Active bool
	// Predecessor is true if that target had this one's name, and so its names on the cluster.
	Predecessor bool
}

// holdsStart says why a namespace may not start on this target, if it may not. present counts the volumes that it has here.
func (o *Others) holdsStart(present int32) *workload.SyncError {
	return o.volumesHeld(func(other OtherRecord) bool {
		sameVolumes := other.Predecessor && present >= max(other.Status.Volumes, 1)
		return sameVolumes || other.Active && present > 0
	})
}

// holdsFirstVolume says why a namespace that runs here without volumes may not get one, if it may not.
func (o *Others) holdsFirstVolume() *workload.SyncError {
	return o.volumesHeld(func(other OtherRecord) bool { return other.Active })
}

func (o *Others) volumesHeld(exempt func(OtherRecord) bool) *workload.SyncError {
	for _, other := range o.Records {
		if progress.HasVolumes(other.Object.Group, other.Object.Kind, &other.Status) && !exempt(other) {
			return report.NewError(workload.OperationCreate, workload.ReasonVolumesHeld, fmt.Sprintf(
				"the namespace has volumes on %s: place it there, or annotate it %s=true to start without their data",
				other.where(), workload.ReleaseVolumesAnnotation))
		}
	}
	return nil
}

func (o OtherRecord) where() string {
	if o.Predecessor {
		return "the cluster that was " + o.Target.Name + " before"
	}
	return o.Target.Name
}

// formerCopy returns the record of an object's copy on a target that is handing it over and still reports, or nil.
func (o *Others) formerCopy(kind schema.GroupKind, d Decision) *OtherRecord {
	at := slices.IndexFunc(o.Records, func(other OtherRecord) bool {
		return other.Object.Kind == kind.Kind && other.Object.UID == d.UID && !other.Active && !other.Predecessor &&
			other.Status.AppliedRevision != "" && other.Status.State != workload.StateUnknown
	})
	if at < 0 {
		return nil
	}
	return &o.Records[at]
}

// ask returns the decision to get an answer, and then decide again.
func (d Decision) ask(question Action) Decision {
	d.Action = question
	return d
}
