package decide

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// Obstacle is something on a cluster that can refuse a request.
type Obstacle int

// The obstacles.
const (
	// Admission is policies, webhook configurations, limit ranges, and the namespace's labels by which those apply.
	Admission Obstacle = iota
	// QuotaLimits is what quotas allow, and QuotaUse how much of that is taken, which changes with every pod.
	QuotaLimits
	QuotaUse
	Rights
	// Addresses is the Services that hold node ports and cluster IPs.
	Addresses
	// Names is the namespaces that hold theirs.
	Names
	obstacleCount
)

// Changes says when an Obstacle last changed for one object or namespace, or gives the zero time.
type Changes func(Obstacle) time.Time

const (
	// settling is how long an API server can go by an earlier state. It compiles admission policies once a second.
	settling = 1250 * time.Millisecond
	// wakeGap gathers the changes of one command into few attempts.
	wakeGap = 500 * time.Millisecond
	// For each obstacle a failure has so many early attempts at once, and then one in each wakeRefill. Some controllers never stop writing.
	wakeBurst, wakeRefill = 8, 10 * time.Second
)

// obstaclesOf returns what may have caused a failure of one kind.
func obstaclesOf(kind schema.GroupKind, reason workload.Reason) []Obstacle {
	switch reason {
	case workload.ReasonAdmissionDenied: // A quota can require limits.
		return []Obstacle{Admission, QuotaLimits}
	case workload.ReasonAdmissionUnavailable, workload.ReasonUnknown:
		return []Obstacle{Admission}
	case workload.ReasonQuotaExceeded, workload.ReasonTargetUnavailable: // The second is that of a quota not yet counted.
		if kind == copies.NamespaceKind {
			return []Obstacle{Names} // A workspace can have only so many.
		}
		return []Obstacle{QuotaLimits, QuotaUse}
	case workload.ReasonForbidden:
		return []Obstacle{Rights}
	case workload.ReasonNamespaceUnavailable: // It stands for every refusal of a namespace or a guardrail.
		return []Obstacle{Admission, QuotaLimits, Rights}
	case workload.ReasonConflict:
		return map[schema.GroupKind][]Obstacle{copies.ServiceKind: {Addresses}, copies.NamespaceKind: {Names}}[kind]
	default:
		return nil
	}
}

// WakesAt returns when to repeat a failed attempt ahead of its back-off, because its cause may have gone.
func (r Retry) WakesAt(kind schema.GroupKind, changes Changes, now time.Time) (at time.Time, wakes bool) {
	at, _, wakes = r.nextWake(kind, changes, now)
	return at, wakes
}

// Woken returns the Retry with its attempt due, if WakesAt has come.
func (r Retry) Woken(kind schema.GroupKind, changes Changes, now time.Time) Retry {
	if at, by, wakes := r.nextWake(kind, changes, now); wakes && !now.Before(at) {
		early := *r.failed
		early.due, early.isEarly, early.refilled[by] = at, true, latest(early.refilled[by], now).Add(wakeRefill)
		r.failed = &early
	}
	return r
}

func (r Retry) nextWake(kind schema.GroupKind, changes Changes, now time.Time) (first time.Time, by Obstacle, wakes bool) {
	last := r.failed
	if last == nil || last.hasTurn || !now.Before(last.due) {
		return first, by, false
	}
	first = last.due
	for _, obstacle := range obstaclesOf(kind, last.failure.Reason) {
		// There is one attempt for the change, and one more when the API server must have seen it.
		at := changes(obstacle)
		if last.started.After(at) {
			at = at.Add(settling)
		}
		if last.started.After(at) || at.IsZero() {
			continue
		}
		if at = latest(at, last.started.Add(wakeGap), last.refilled[obstacle].Add(-(wakeBurst-1)*wakeRefill)); at.Before(first) {
			first, by, wakes = at, obstacle, true
		}
	}
	return first, by, wakes
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
