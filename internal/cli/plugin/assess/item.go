// Package assess decides what a snapshot means: the status of a workspace, and
// whether a wait is over. It has no client and no clock.
package assess

import (
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/progress"
)

// Item is one object on one target.
type Item struct {
	Object snapshot.Ref
	// Target is empty if only a record could tell, and there is none.
	Target string
	// State is where the current attempt stands: Synced, Pending or Failed. It is Unknown if the target
	// is unreachable, and Retained, which is not counted, for what stays on a target for its volumes.
	State workload.State
	// Deleting is true if the attempt is to remove the copy.
	Deleting bool
	// Error is why the attempt failed if State is Failed, and otherwise an earlier or a passing error.
	Error *workload.SyncError
	// Stale is true if Error is not about the current attempt, or is only the last known.
	Stale bool
	// WasSynced is true if State is Unknown, and the current revision was applied at the last contact.
	WasSynced bool
	// Health, Warnings and OnCluster are set only if they are about the current revision.
	Health    *workload.Health
	Warnings  []string
	OnCluster *workload.OnCluster
	// Secondary is true if a request must name the target to reach it.
	Secondary bool
}

// Running reports whether the current revision is applied, and has nothing left to start.
func (i Item) Running() bool {
	return progress.HealthOf(i.State, i.Health) == progress.Running
}

// CanComplete reports whether the item is a Job. Nothing else ends.
func (i Item) CanComplete() bool { return i.Object.GroupKind == copies.JobKind }

func (i Item) isUnfinishedJob() bool {
	return i.CanComplete() && (i.Health == nil || i.Health.Reason != workload.HealthReasonFinished)
}

// judge reads a record, which is nil if there is none. The revision is empty if the object is gone or skipped.
func judge(object snapshot.Ref, targetName string, revision workload.Revision, record *workload.RecordStatus, target progress.Target) Item {
	item := Item{Object: object, Target: targetName, State: workload.StatePending, Deleting: !target.Placed || revision == ""}
	if record == nil {
		return item
	}
	result := progress.Of(revision, record).Judge(target)
	item.State, item.Error = result.State, record.Error
	switch {
	case item.State == workload.StateRetained:
		item.Deleting, item.Error = false, nil
	case !target.Trusted || record.State == workload.StateUnknown:
		item.State, item.Stale, item.WasSynced = workload.StateUnknown, record.Error != nil, item.State == workload.StateSynced
	case item.State == workload.StateSynced:
		item.Error, item.Health, item.Warnings, item.OnCluster = nil, record.Health, record.Warnings, record.OnCluster
	case item.State == workload.StateFailed && !item.Deleting:
		item.Warnings = record.Warnings
	case item.State == workload.StatePending && record.Error == nil && record.AppliedRevision == "" && record.ObservedRevision == revision:
		item.Warnings = record.Warnings // They say what it waits for.
	case item.State == workload.StatePending && record.Error != nil:
		current := !item.Deleting && record.ObservedRevision == revision || item.Deleting && record.Error.Operation == workload.OperationDelete
		item.Stale = result.Stale || !current
	}
	return item
}

// Count tallies items as a Placement's status does.
func Count(items []Item) workload.Counts {
	var counts workload.Counts
	for _, item := range items {
		if item.WasSynced {
			item.State = workload.StateSynced
		}
		progress.Add(&counts, item.State, 1)
	}
	return counts
}
