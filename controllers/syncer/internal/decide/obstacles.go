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
	Quotas
	Rights
	// Addresses is the Services that hold node ports and cluster IPs.
	Addresses
	// Names is the namespaces that hold theirs.
	Names
)

// Changes says when an Obstacle last changed for one object or namespace, or gives the zero time.
type Changes func(Obstacle) time.Time

const (
	// settling is how long an API server can go by an earlier state. It compiles admission policies once a second.
	settling = 1250 * time.Millisecond
	// wakeGap gathers the changes of one command into few attempts.
	wakeGap = 500 * time.Millisecond
	// A failure has so many early attempts at once, and then one in each wakeRefill. Some controllers never stop writing.
	wakeBurst, wakeRefill = 8, 10 * time.Second
)

// obstaclesOf returns what may have caused a failure of one kind.
func obstaclesOf(kind schema.GroupKind, reason workload.Reason) []Obstacle {
	switch reason {
	case workload.ReasonAdmissionDenied: // A quota can require limits.
		return []Obstacle{Admission, Quotas}
	case workload.ReasonAdmissionUnavailable, workload.ReasonUnknown:
		return []Obstacle{Admission}
	case workload.ReasonQuotaExceeded, workload.ReasonTargetUnavailable: // The second is that of a quota not yet counted.
		return []Obstacle{Quotas}
	case workload.ReasonForbidden:
		return []Obstacle{Rights}
	case workload.ReasonNamespaceUnavailable: // It stands for every refusal of a namespace or a guardrail.
		return []Obstacle{Admission, Quotas, Rights}
	case workload.ReasonConflict:
		return map[schema.GroupKind][]Obstacle{copies.ServiceKind: {Addresses}, copies.NamespaceKind: {Names}}[kind]
	default:
		return nil
	}
}

// WakesAt returns when to repeat a failed attempt ahead of its back-off, because its cause may have gone.
// That is once for the change, and once more when the API server must have seen it.
func (r Retry) WakesAt(kind schema.GroupKind, changes Changes) (at time.Time, wakes bool) {
	last := r.failed
	if last == nil || last.hasTurn {
		return at, false
	}
	for _, obstacle := range obstaclesOf(kind, last.failure.Reason) {
		at = latest(at, changes(obstacle))
	}
	if last.started.After(at) {
		at = at.Add(settling)
	}
	if last.started.After(at) || at.IsZero() {
		return at, false
	}
	at = latest(at, last.started.Add(wakeGap), last.refilled.Add(-(wakeBurst-1)*wakeRefill))
	return at, at.Before(last.due)
}

// Woken returns the Retry with its attempt due, if WakesAt has come.
func (r Retry) Woken(kind schema.GroupKind, changes Changes, now time.Time) Retry {
	if at, wakes := r.WakesAt(kind, changes); wakes && !now.Before(at) && now.Before(r.failed.due) {
		early := *r.failed
		early.due, early.isEarly, early.refilled = at, true, latest(early.refilled, now).Add(wakeRefill)
		r.failed = &early
	}
	return r
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
