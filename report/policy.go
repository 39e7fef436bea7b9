package report

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/refusal"
)

// Policy says when a failure counts, and when to try again. A zero field has its default.
type Policy struct {
	// Hold is how long a failure that is often passing stays Pending: 30 seconds.
	Hold time.Duration
	// Escalate is how long a target may be unavailable before its operator must act: 5 minutes.
	Escalate time.Duration
	// MaxBackoff is the longest wait between attempts under Backoff: 1 minute.
	MaxBackoff time.Duration
	// Recheck is about how often a Paused object is tried: every 10 minutes.
	Recheck time.Duration
}

// WithDefaults returns the Policy with every zero field filled in.
func (p Policy) WithDefaults() Policy {
	return Policy{
		Hold:       cmp.Or(p.Hold, 30*time.Second),
		Escalate:   cmp.Or(p.Escalate, 5*time.Minute),
		MaxBackoff: cmp.Or(p.MaxBackoff, time.Minute),
		Recheck:    cmp.Or(p.Recheck, 10*time.Minute),
	}
}

// Result is how an attempt ended.
type Result struct {
	// Revision and RetryToken make up the attempt. See the package placement.
	Revision   workload.Revision
	RetryToken string
	// Applied is the revision that the cluster now runs, if it has a copy.
	Applied workload.Revision
	// Error is nil on success. Its Since, if set, is when the caller first met it.
	Error *workload.SyncError
	// Warnings and Health must be safe to show: see Redactor.Text.
	Warnings []string
	Health   *workload.Health
}

// Next returns the status that a record should have after a result. previous is
// nil if the object has no record yet. A failure that repeats the previous one
// keeps its text, so the status is equal and nothing needs to be written.
func (p Policy) Next(previous *workload.RecordStatus, result Result, now time.Time) workload.RecordStatus {
	p, previous = p.WithDefaults(), cmp.Or(previous, &workload.RecordStatus{})
	next := workload.RecordStatus{
		State:            workload.StateSynced,
		ObservedRevision: result.Revision,
		AppliedRevision:  result.Applied,
		Warnings:         result.Warnings[:min(len(result.Warnings), refusal.MaxWarnings)],
		Health:           result.Health,
		HasRun:           result.Health != nil && (previous.HasRun || result.Health.Status == workload.HealthCurrent),
	}
	if result.Error == nil {
		return next
	}
	next.State, next.RetryToken = workload.StateFailed, result.RetryToken

	failure, old := *result.Error, previous.Error
	sameAttempt := old != nil && previous.ObservedRevision == result.Revision && previous.RetryToken == result.RetryToken
	hasSince := !failure.Since.IsZero()
	switch {
	case sameAttempt && sameFailure(old, &failure):
		failure, next.Warnings = *old, previous.Warnings
	case old != nil && (old.Reason == failure.Reason || isHeld(old) && isHeld(&failure)):
		// Passing failures that take turns must not hold each other for ever.
		failure.Since = old.Since
	case hasSince:
		failure.Since = failure.Since.Rfc3339Copy()
	default:
		failure.Since = metav1.NewTime(now).Rfc3339Copy()
	}
	if failure.Actor == workload.ActorNone && now.Sub(failure.Since.Time) >= p.Escalate {
		failure.Actor = workload.ActorOperator
	}
	next.Error = &failure

	stillHeld := isHeld(&failure) && now.Before(p.holdEnds(&failure))
	switch {
	case !stillHeld, previous.State == workload.StateFailed && isHeld(old):
	case sameAttempt && hasSince && previous.State == workload.StateFailed:
		// A hiccup during a retry does not take back a known refusal.
		next.Error, next.Warnings = old, previous.Warnings
	default:
		next.State = workload.StatePending
	}
	return next
}

// holdEnds allows for Since having been rounded down to a second.
func (p Policy) holdEnds(failure *workload.SyncError) time.Time {
	return failure.Since.Add(p.Hold + time.Second)
}

// RetryAfter returns how long to wait after an attempt has failed so many times in
// a row. failure is as Next returned it.
func (p Policy) RetryAfter(failure *workload.SyncError, failures int, now time.Time) time.Duration {
	p = p.WithDefaults()
	if failure.Retry == workload.RetryPaused {
		return time.Duration(float64(p.Recheck) * (0.9 + 0.2*rand.Float64()))
	}
	const first = 500 * time.Millisecond
	wait := min(first<<min(max(failures-1, 0), 20), p.MaxBackoff)
	wait = time.Duration(float64(wait) * (1 - 0.25*rand.Float64()))
	if left := p.holdEnds(failure).Sub(now); isHeld(failure) && left > 0 {
		return min(wait, left)
	}
	return wait
}

func isHeld(failure *workload.SyncError) bool {
	return failure != nil && slices.Contains([]workload.Reason{
		workload.ReasonAdmissionUnavailable,
		workload.ReasonForbidden,
		workload.ReasonNamespaceUnavailable,
		workload.ReasonTargetUnavailable,
		workload.ReasonUnknown,
	}, failure.Reason)
}

// sameFailure ignores text, which can hold a fresh request id each time.
func sameFailure(a, b *workload.SyncError) bool {
	return a.Operation == b.Operation && a.Reason == b.Reason && a.Refuser == b.Refuser &&
		slices.EqualFunc(a.Causes, b.Causes, func(a, b workload.Cause) bool { return a.Field == b.Field })
}
