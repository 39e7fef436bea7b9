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
	if f := pl.firstRefusal(old.UID, active.UID); f != nil {
		return hold(scheduling.ReasonNewTargetRefused, fmt.Sprintf("%s accepts %s", active.Name, f.object))
	}
	// A syncer follows stored status, so until this role is stored its records are no promise.
	s, stored := pl.summarize(active.UID), entryOf(&pl.stored.Status, active.UID)
	if stored == nil || stored.Role != scheduling.RoleActive || !s.trusted || s.counts.Pending > 0 {
		return hold(scheduling.ReasonNewTargetPending, active.Name+" has synced them all")
	}
	if f := pl.firstRegression(old.UID, active.UID); f != nil {
		return hold(scheduling.ReasonNewTargetUnhealthy, fmt.Sprintf("%s is healthy on %s", f.object, active.Name))
	}
	return nil
}

// firstRefusal finds an object that one target has refused, and the other has or is yet to answer for.
// What it never had holds nothing.
func (pl *planner) firstRefusal(from, to types.UID) *rankedRecord {
	var first *rankedRecord
	trusted, answers := pl.trusts(to), pl.trusts(from)
	pl.visit(to, func(b *namespaceLedger, after *tally, assignment Assignment) {
		mayHave := func(r ranked) bool {
			record := cmp.Or(b.tallies[from], noRecords).records[r.objectKey]
			if record == nil {
				return answers
			}
			return record.AppliedRevision != "" || answers && record.ObservedRevision != b.objects[r.objectKey]
		}
		for class, g := range after.classes {
			if class.Judge(progress.Target{Placed: assignment.Placed(), RetryToken: assignment.RetryToken, Trusted: trusted}).State != workload.StateFailed {
				continue
			}
			if at := slices.IndexFunc(g.members, mayHave); at >= 0 {
				keepFirst(&first, b.rankedRecord(after, g.members[at]))
			}
		}
	})
	return first
}

// firstRegression finds an object that has come further on one target than on the other.
func (pl *planner) firstRegression(from, to types.UID) *rankedRecord {
	var first *rankedRecord
	for _, b := range pl.selected() {
		before, after := b.tallies[from], b.tallies[to]
		if before == nil || after == nil {
			continue
		}
		for m, record := range after.records {
			if b.objects[m] != "" && before.records[m] != nil && regresses(before.records[m], record) {
				keepFirst(&first, b.rankedRecord(after, ranked{objectKey: m}))
			}
		}
	}
	return first
}

// regresses reports whether an object's new copy does less than its old one has done. The old one's
// health right now does not count: one restarting pod would then release the only copy that works.
func regresses(before, after *workload.RecordStatus) bool {
	hasRun := before.HasRun || progress.HealthOf(before.State, before.Health) == progress.Running
	unhealthy := progress.HealthOf(after.State, after.Health) >= progress.Progressing && after.Health.Reason != workload.HealthReasonFinished
	// Earlier releases called these healthy, so hasRun proves nothing of them.
	if unhealthy && before.Health != nil && before.Health.Reason == after.Health.Reason &&
		(after.Health.Reason == workload.HealthReasonNoAddress || after.Health.Reason == workload.HealthReasonCannotScale) {
		unhealthy = false
	}
	// A syncer need not report stages.
	return hasRun && unhealthy || after.Stage != "" && progress.Trails(after.Stage, before.Stage)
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
