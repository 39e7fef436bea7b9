package placement

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

// drain lets each Draining target remove its copies once nothing holds it.
func (pl *planner) drain() {
	for i := range pl.status.Targets {
		old := &pl.status.Targets[i]
		if old.Role != scheduling.RoleDraining {
			continue
		}
		hold := pl.volumesHeld(old)
		if hold == nil && pl.fleet.Target(old.UID) != nil {
			hold = pl.replacementNotReady(old)
		}
		if hold == nil {
			old.Role = scheduling.RoleRemoving
		}
		pl.migrating = cmp.Or(pl.migrating, hold)
	}
}

// replacementNotReady says what the Active target lacks before it can stand in for old, if anything.
func (pl *planner) replacementNotReady(old *scheduling.TargetStatus) *condition {
	hold := func(reason, until string) *condition {
		return new(conditionFalse(reason, fmt.Sprintf("%s keeps its copies until %s", old.Name, until)))
	}
	active := pl.active()
	if active == nil || !pl.scheduled.isTrue() {
		return hold(scheduling.ReasonNewTargetPending, "another target is chosen")
	}
	s := pl.summarize(active.UID)
	if s.counts.Failed > 0 {
		return hold(scheduling.ReasonNewTargetRefused, fmt.Sprintf("%s accepts %s", active.Name, s.errors.list()[0].Object))
	}
	// A syncer follows stored status, so until this role is stored its records are no promise.
	stored := entryOf(&pl.stored.Status, active.UID)
	if stored == nil || stored.Role != scheduling.RoleActive || !s.trusted || s.counts.Pending > 0 {
		return hold(scheduling.ReasonNewTargetPending, active.Name+" has synced them all")
	}
	if f := pl.firstRegression(old.UID, active.UID); f != nil {
		return hold(scheduling.ReasonNewTargetUnhealthy, fmt.Sprintf("%s is healthy on %s", f.object, active.Name))
	}
	return nil
}

// firstRegression finds an object that has run on one target and does not on the
// other. Its health on the first right now does not count: one restarting pod would
// then release the only copy that works.
func (pl *planner) firstRegression(from, to types.UID) *rankedRecord {
	var first *rankedRecord
	for _, b := range pl.selected() {
		before, after := b.tallies[from], b.tallies[to]
		if before == nil || after == nil {
			continue
		}
		for c, g := range after.classes {
			if c.Health < progress.Progressing {
				continue
			}
			at := slices.IndexFunc(g.members, func(r ranked) bool {
				record := before.records[r.objectKey]
				return record != nil && (record.HasRun || progress.HealthOf(record.State, record.Health) == progress.Running) &&
					after.records[r.objectKey].Health.Reason != workload.HealthReasonFinished
			})
			if at >= 0 {
				keepFirst(&first, b.rankedRecord(after, g.members[at]))
			}
		}
	}
	return first
}

// dropRemoved forgets each Removing target that has finished, or that cannot
// finish now. The hub creates a departure ConfigMap for the latter.
func (pl *planner) dropRemoved() {
	for _, entry := range slices.Clone(pl.status.Targets) {
		if entry.Role == scheduling.RoleRemoving && pl.doneWaitingFor(entry.UID) {
			pl.drop(entry.UID)
		}
	}
}

func (pl *planner) doneWaitingFor(uid types.UID) bool {
	target, access := pl.fleet.Target(uid), pl.Access(uid).State
	switch {
	case pl.Deleted, target == nil:
		return true
	case pl.Obstacle != nil:
		return pl.Obstacle.Lasting && pl.deleting()
	case access == AccessNone && pl.Access(uid).Problem == "":
		// The tenant has deleted the binding, which leaves objects visible to the
		// syncer. Only a new binding can be released properly.
		return false
	case access == AccessNone, access == AccessRejected, access == AccessCut, !target.Reachable, target.Paused:
		return true
	default:
		return pl.summarize(uid).counts.Total == 0
	}
}
