// Package assess decides what a snapshot means: the status of a workspace, and
// whether a wait is over. It has no client and no clock.
package assess

import (
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// State is where the current attempt at an object stands.
type State string

// The states.
const (
	Synced  State = "Synced"
	Pending State = "Pending"
	Failed  State = "Failed"
	// Unknown means that the target is unreachable, so its record is only the last known.
	Unknown State = "Unknown"
	// Retained is what stays on a target for its volumes. It is not counted.
	Retained State = "Retained"
)

// Item is one object on one target.
type Item struct {
	Object snapshot.Ref
	// Target is empty if only a record could tell, and there is none.
	Target string
	State  State
	// Deleting is true if the attempt is to remove the copy.
	Deleting bool
	// Error is why the attempt failed if State is Failed, and otherwise an earlier or a passing error.
	Error *workload.SyncError
	// Stale is true if Error is not about the current attempt, or is only the last known.
	Stale bool
	// Health and Warnings are set only if they are about the current revision.
	Health   *workload.Health
	Warnings []string
}

// Running reports whether the current revision is applied, and has nothing left to start.
func (i Item) Running() bool {
	return i.State == Synced && (i.Health == nil || i.Health.Status == workload.HealthCurrent)
}

// Stalled reports whether the current attempt has failed and someone must act.
func (i Item) Stalled() bool { return i.State == Failed && i.Error.Actor != workload.ActorNone }

// judge reads a record, which is nil if there is none, for an attempt.
func judge(object snapshot.Ref, target string, attempt placement.Attempt, record *workload.RecordStatus, reachable bool) Item {
	item := Item{Object: object, Target: target, State: Pending, Deleting: attempt.Revision == ""}
	if record == nil {
		return item
	}
	item.Error = record.Error
	switch outcome := placement.Judge(attempt, record); {
	case item.Deleting && record.State == workload.StateRetained:
		item.State, item.Deleting, item.Error = Retained, false, nil
	case !reachable || record.State == workload.StateUnknown:
		item.State, item.Stale = Unknown, record.Error != nil
	case outcome == placement.OutcomeSynced:
		item.State, item.Error, item.Health, item.Warnings = Synced, nil, record.Health, record.Warnings
	case outcome == placement.OutcomeFailed:
		item.State = Failed
	case record.Error != nil:
		current := record.ObservedRevision == attempt.Revision || item.Deleting && record.Error.Operation == workload.OperationDelete
		item.Stale = outcome == placement.OutcomeStale || !current
	}
	return item
}

// Count tallies items as a Placement's status does, except that what an
// unreachable target last said counts as pending.
func Count(items []Item) workload.Counts {
	var counts workload.Counts
	for _, item := range items {
		switch item.State {
		case Synced:
			counts.Synced++
		case Failed:
			counts.Failed++
		case Pending, Unknown:
			counts.Pending++
		case Retained:
		}
	}
	counts.Total = counts.Synced + counts.Failed + counts.Pending
	return counts
}
