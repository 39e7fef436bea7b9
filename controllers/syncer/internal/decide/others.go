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

// holdsStart says why a namespace may not start on this target, if it may not. present has its volumes here.
func (o *Others) holdsStart(present map[string]*VolumeClaim) *workload.SyncError {
	isMissing := func(claim workload.VolumeClaim) bool {
		return present[claim.Name] == nil || present[claim.Name].UID != claim.UID
	}
	return o.volumesHeld(func(other OtherRecord) bool {
		sameVolumes := other.Predecessor && len(present) >= max(int(other.Status.Volumes), 1) && !slices.ContainsFunc(other.Status.VolumeClaims, isMissing)
		return sameVolumes || other.Active && len(present) > 0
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
		return other.isOf(kind, d) && !other.Active && !other.Predecessor &&
			other.Status.AppliedRevision != "" && other.Status.State != workload.StateUnknown
	})
	if at < 0 {
		return nil
	}
	return &o.Records[at]
}

// mayHaveTakenOver reports whether the namespace is on an Active target that has not refused the object.
func (o *Others) mayHaveTakenOver(kind schema.GroupKind, d Decision) bool {
	return slices.ContainsFunc(o.Records, func(other OtherRecord) bool { return other.Active }) &&
		!slices.ContainsFunc(o.Records, func(other OtherRecord) bool {
			return other.Active && other.isOf(kind, d) && other.Status.AppliedRevision == "" && other.Status.Error != nil
		})
}

func (o OtherRecord) isOf(kind schema.GroupKind, d Decision) bool {
	return o.Object.Kind == kind.Kind && o.Object.UID == d.UID
}

// ask returns the decision to get an answer, and then decide again.
func (d Decision) ask(question Action) Decision {
	d.Action = question
	return d
}
