package placement

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const (
	bucketSize  = 4
	refillEvery = time.Second
	countsDelay = 5 * time.Second
	// pendingDelay lets a result overtake the status that announces it, which it would otherwise queue behind.
	pendingDelay = 100 * time.Millisecond
)

// Pacer spaces out the writes of one Placement's status. The zero Pacer is quiet: its bucket is full.
type Pacer struct {
	// Spread, if set, returns a further wait for a change to counts alone that has
	// had its own. It lets many busy Placements share one rate.
	Spread func(now time.Time) time.Duration

	// full is when the bucket will be full again.
	full time.Time
	// countsDue is when a waiting change to counts alone may be written.
	countsDue time.Time
	spread    bool
	// pendingDue is when a waiting status that is only pending may be written.
	pendingDue time.Time
	// turn is the end of the last wait from Spread. It outlives a write that overtakes
	// it, so that a Placement never holds more than one.
	turn time.Time
}

// Admit says whether to write next over stored now. If not, and they differ, wait
// is when to ask again. An admitted write is charged to the bucket.
func (p *Pacer) Admit(stored, next *scheduling.PlacementStatus, now time.Time) (write bool, wait time.Duration) {
	if equality.Semantic.DeepEqual(stored, next) {
		p.countsDue, p.pendingDue = time.Time{}, time.Time{}
		return false, 0
	}
	// The last write of the bucket is kept for a result, which is what a user waits for.
	needed := 2
	switch {
	case equality.Semantic.DeepEqual(withoutCounts(stored), withoutCounts(next)):
		if p.countsDue.IsZero() {
			p.countsDue, p.spread = now.Add(countsDelay), false
		}
		if p.Spread != nil && !p.spread && !now.Before(p.countsDue) {
			if !p.turn.After(now) {
				p.turn = now.Add(p.Spread(now))
			}
			p.countsDue, p.spread = p.turn, true
		}
		wait = p.countsDue.Sub(now)
	case !onlyPending(stored, next):
		needed = 1
	case !endsGreen(stored, next):
		p.pendingDue = cmp.Or(p.pendingDue, now.Add(pendingDelay))
		wait = p.pendingDue.Sub(now)
	}
	if p.full.Before(now) {
		p.full = now
	}
	if wait = max(wait, p.full.Sub(now)-time.Duration(bucketSize-needed)*refillEvery); wait > 0 {
		return false, wait
	}
	p.full, p.countsDue, p.pendingDue = p.full.Add(refillEvery), time.Time{}, time.Time{}
	return true, 0
}

func withoutCounts(status *scheduling.PlacementStatus) scheduling.PlacementStatus {
	stripped := *status
	stripped.Counts, stripped.Display.Synced = nil, ""
	stripped.Conditions = withoutWarningCount(status.Conditions)
	stripped.Targets = slices.Clone(status.Targets)
	for i := range stripped.Targets {
		stripped.Targets[i].Counts, stripped.Targets[i].ErrorSummary = workload.Counts{}, nil
	}
	return stripped
}

// endsGreen reports whether next takes back a condition that someone may be waiting for.
func endsGreen(stored, next *scheduling.PlacementStatus) bool {
	stays := func(before, after []metav1.Condition) bool {
		return !slices.ContainsFunc([]string{scheduling.ConditionReady, scheduling.ConditionSynced, scheduling.ConditionHealthy}, func(green string) bool {
			return meta.IsStatusConditionTrue(before, green) && !meta.IsStatusConditionTrue(after, green)
		})
	}
	return !stays(stored.Conditions, next.Conditions) ||
		!slices.EqualFunc(stored.Targets, next.Targets, func(before, after scheduling.TargetStatus) bool { return stays(before.Conditions, after.Conditions) })
}

// onlyPending reports whether next says no more than that work is under way.
func onlyPending(stored, next *scheduling.PlacementStatus) bool {
	return meta.IsStatusConditionTrue(next.Conditions, scheduling.ConditionReconciling) &&
		stored.ObservedGeneration == next.ObservedGeneration &&
		slices.EqualFunc(stored.Targets, next.Targets, func(before, after scheduling.TargetStatus) bool {
			isNew := func(e scheduling.ObjectError) bool {
				return !e.Stale && !slices.ContainsFunc(before.Errors, func(old scheduling.ObjectError) bool {
					return equality.Semantic.DeepEqual(old, e)
				})
			}
			wasReachable := storedCondition(before.Conditions, scheduling.ConditionReachable)
			isReachable := storedCondition(after.Conditions, scheduling.ConditionReachable)
			return before.UID == after.UID && before.Role == after.Role && wasReachable == isReachable &&
				!slices.ContainsFunc(after.Errors, isNew)
		})
}
