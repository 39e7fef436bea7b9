package hub

import (
	"iter"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// A syncer whose records kcp refuses has nowhere to say so. While a Placement waits
// for records, the hub therefore tries one as a dry run, ever less often while that passes.
const firstRecordCheck, lastRecordCheck = 5 * time.Second, time.Minute

// placedTarget is one target of one Placement.
type placedTarget struct{ placement, target types.UID }

// recordCheck lasts for as long as a Placement waits for one target's records.
type recordCheck struct {
	since, last time.Time
	// running and refusal are shared with the dryRunReconciler. refusal is the message for the Placement, or empty.
	running atomic.Bool
	refusal atomic.Pointer[string]
}

// newRecordCheck goes on from what the status says, so that a restart of the hub does not change it.
func newRecordCheck(entry *scheduling.TargetStatus, now time.Time) *recordCheck {
	check := &recordCheck{since: now, last: now}
	check.refusal.Store(new(storedRefusal(entry)))
	return check
}

func storedRefusal(entry *scheduling.TargetStatus) string {
	if c := meta.FindStatusCondition(entry.Conditions, scheduling.ConditionReachable); c != nil && c.Reason == scheduling.ReasonRecordsRefused {
		return c.Message
	}
	return ""
}

// due returns the time of the next dry run.
func (c *recordCheck) due() time.Time {
	if *c.refusal.Load() != "" {
		return c.last.Add(firstRecordCheck)
	}
	return c.last.Add(min(max(c.last.Sub(c.since)/2, firstRecordCheck), lastRecordCheck))
}

// openRecordChecks gives a check to each target that a Placement has begun to wait for.
func openRecordChecks(view workspaceView) {
	for p, entry := range awaitedTargets(view) {
		if key := (placedTarget{p.UID, entry.UID}); view.state.recordChecks[key] == nil {
			view.state.recordChecks[key] = newRecordCheck(entry, view.now)
		}
	}
}

// checkRecords starts the dry runs that are due, and ends the other targets' checks. A plan must follow it.
func checkRecords(view workspaceView, start func(dryRun)) {
	openRecordChecks(view)
	kept := map[placedTarget]*recordCheck{}
	for p, entry := range awaitedTargets(view) {
		key := placedTarget{p.UID, entry.UID}
		check := view.state.recordChecks[key]
		if kept[key] = check; !view.now.Before(check.due()) {
			check.last = view.now
			startDryRun(view, p.Name, entry, check, start)
		}
	}
	view.state.recordChecks = kept
}

func awaitedTargets(view workspaceView) iter.Seq2[*scheduling.Placement, *scheduling.TargetStatus] {
	return func(yield func(*scheduling.Placement, *scheduling.TargetStatus) bool) {
		for _, p := range view.placements {
			for i := range p.Status.Targets {
				if entry := &p.Status.Targets[i]; awaitsRecords(view, entry) && !yield(p, entry) {
					return
				}
			}
		}
	}
}

// awaitsRecords reports whether a target that could write records is behind with them.
// A syncer counts a workspace as unseen while it cannot update one.
func awaitsRecords(view workspaceView, entry *scheduling.TargetStatus) bool {
	t := view.fleet.targets[entry.UID]
	if t == nil || !t.Reachable || entry.Counts.Pending == 0 && !t.cannotSee(view.name) {
		return false
	}
	access := view.accessOf(entry.UID).State
	return access == placement.AccessGranted || access == placement.AccessCut || access == placement.AccessPending && t.cannotSee(view.name)
}

func startDryRun(view workspaceView, name string, entry *scheduling.TargetStatus, check *recordCheck, start func(dryRun)) {
	sample := view.state.ledger.Sample(placement.NewRoutes(view.placements), name, entry.UID)
	if sample == nil || !sample.Unreported && !view.fleet.targets[entry.UID].cannotSee(view.name) {
		check.refusal.Store(new(""))
	} else if check.running.CompareAndSwap(false, true) {
		start(dryRun{view.shard, view.name, workload.TargetReference{Name: entry.Name, UID: entry.UID}, *sample, check})
	}
}

// accessFor is accessOf, with what the checks of one Placement have found.
func (v workspaceView) accessFor(p *scheduling.Placement) func(types.UID) placement.Access {
	return func(target types.UID) placement.Access {
		access := v.accessOf(target)
		if check := v.state.recordChecks[placedTarget{p.UID, target}]; check != nil && *check.refusal.Load() != "" {
			access.Obstacle = &placement.Obstacle{Reason: scheduling.ReasonRecordsRefused, Message: *check.refusal.Load()}
		}
		return access
	}
}
