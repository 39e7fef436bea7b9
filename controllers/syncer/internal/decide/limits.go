package decide

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

// Usage is what a workspace's objects add up to, or may.
type Usage struct {
	Objects int
	Bytes   int64
}

// With returns the usage after one more object.
func (u Usage) With(size int64) Usage { return Usage{u.Objects + 1, u.Bytes + size} }

// Within reports whether a usage keeps to a limit.
func (u Usage) Within(limit Usage) bool { return u.Objects <= limit.Objects && u.Bytes <= limit.Bytes }

func (u Usage) bytesInWords() string {
	return fmt.Sprintf("%s bytes of a workspace's objects (--max-bytes-per-workspace)", resource.NewQuantity(u.Bytes, resource.BinarySI))
}

// Room is how a workspace stands against its limits on the target.
type Room struct {
	Used, Limit Usage
	// Partial is true while Used may lack a kind that has yet to be listed.
	Partial bool
}

// IsNew reports whether the decision is to make an object's first copy.
func (d Decision) IsNew() bool {
	return d.Action == Apply && d.Copy == nil && d.Previous().AppliedRevision == ""
}

// Admit returns the decision for a new object, which keeps its Action only if there is room.
func (d Decision) Admit(room Room, now time.Time) Decision {
	var limit string
	switch after, previous := room.Used.With(d.Source.Size), d.Previous().Error; {
	case after.Objects > room.Limit.Objects:
		limit = fmt.Sprintf("%d objects of a workspace (--max-objects-per-workspace)", room.Limit.Objects)
	case !after.Within(room.Limit):
		limit = room.Limit.bytesInWords()
	case room.Partial && previous != nil && previous.Reason == workload.ReasonQuotaExceeded:
		// Each restart would otherwise let more in.
		d.IsRetry = false
		return d.After(Outcome{Postponed: time.Second}, now)
	default:
		return d
	}
	d.Action, d.IsRetry = "", false
	return d.fail(report.NewError(workload.OperationCreate, workload.ReasonQuotaExceeded, "the target takes at most "+limit))
}

// IsEdit reports whether the decision is to apply a revision in place of another. A repair is none.
func (d Decision) IsEdit() bool {
	applied := d.Previous().AppliedRevision
	if d.Copy != nil {
		applied = d.Copy.Stamp.Revision
	}
	return d.Action == Apply && !d.IsNew() && applied != d.Source.Revision
}

// RefuseGrowth returns the decision for an edit that would take a workspace too far past its limit of bytes.
func (d Decision) RefuseGrowth(limit Usage) Decision {
	d.Action, d.IsRetry = "", false
	return d.fail(report.NewError(workload.OperationUpdate, workload.ReasonQuotaExceeded,
		"the target takes at most "+limit.bytesInWords()+", and edits have added as much again"))
}

// SizeOnCluster is what an object that has a copy counts as, when nothing else is known of that. The
// size of a refused edit must not count, or it would no longer look like growth.
func SizeOnCluster(source *Source, record *workload.RecordStatus) int64 {
	if failure := record.Error; failure != nil && failure.Reason == workload.ReasonQuotaExceeded && failure.Operation == workload.OperationUpdate {
		return 0
	}
	return source.Size
}

// FreesRoom reports whether an object no longer counts against its workspace's limits.
// One that is on its way off the cluster does not, and one that cannot be seen still does.
func FreesRoom(in ObjectInput, d Decision) bool {
	source, known := in.Source.Get()
	switch in.Namespace.Phase {
	case Unknown:
		return d.Copy == nil
	case Placed:
		return known && (source == nil || source.Skipped || d.Source != nil && d.Copy == nil && d.Finished() != nil)
	default:
		return true
	}
}
