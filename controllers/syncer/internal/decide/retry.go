package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// recheckDelete is for a copy whose deletion the watch does not see.
const recheckDelete = 2 * time.Second

// Retry is what one decision leaves for the next. All of it can be lost: a restart
// rebuilds it from the record, or from one more request.
type Retry struct {
	// recalled is true once the record's failure, if any, has been taken over.
	recalled bool
	failed   *failedAttempt
	found    *Found
	repairs  repairs
	// awaitsAccount is when the object began to wait for its ServiceAccount.
	awaitsAccount time.Time
	// quotasDue is when a change to a namespace's quotas may be written.
	quotasDue time.Time
}

// Idle reports whether there is nothing to keep.
func (r Retry) Idle() bool {
	return r.failed == nil && r.found == nil && r.repairs.count == 0 && r.awaitsAccount.IsZero() && r.quotasDue.IsZero()
}

// HasFailed reports whether an attempt waits to be repeated.
func (r Retry) HasFailed() bool { return r.failed != nil }

type failedAttempt struct {
	attempt  placement.Attempt
	failure  *workload.SyncError
	warnings []string
	count    int
	due      time.Time
	// hasTurn is true once due is a turn in the workspace's rate limit.
	hasTurn bool
	// started is when it was decided on, and so before the cluster's answer.
	started time.Time
	// isEarly is true once a change on the cluster has brought due forward. refilled is when a whole burst of such attempts is allowed again, by Obstacle.
	isEarly  bool
	refilled [obstacleCount]time.Time
}

// nextCount leaves out an early attempt, which must not lengthen the back-off.
func (f failedAttempt) nextCount() int {
	if f.isEarly {
		return max(f.count, 1)
	}
	return f.count + 1
}

// Outcome is how an Action ended.
type Outcome struct {
	// Copy and Digest are set by an apply.
	Copy   *Copy
	Digest string
	// Error and Warnings must be safe for the tenant.
	Error    *workload.SyncError
	Warnings []string
	// Postponed, if set, means that there was no attempt, and says when to decide again.
	Postponed time.Duration
	// Found, if set, replaces the cache's copy in that decision.
	Found *Found
}

// Found is what a live read found where the cache was wrong. Copy is nil for nothing.
type Found struct{ Copy *Copy }

// try decides on an action, unless the same attempt has failed and is not due again.
func (d Decision) try(action Action, operation workload.Operation, now time.Time) Decision {
	d.Operation = operation
	// A failure from before a restart is taken over, so that a pause lasts.
	if previous := d.Previous(); !d.Retry.recalled && previous.Error != nil && previous.State != workload.StatePending {
		attempt := placement.Attempt{Revision: previous.ObservedRevision, RetryToken: previous.RetryToken}
		d.Retry.failed = &failedAttempt{attempt: attempt, failure: previous.Error, warnings: previous.Warnings, due: now}
		if previous.Error.Retry == workload.RetryPaused {
			d.Retry.failed.due = now.Add(d.target.Policy.RetryAfter(previous.Error, 1, now))
		}
	}
	d.Retry.recalled = true
	last := d.lastFailure()
	if last != nil && now.Before(last.due) {
		return d.keepError(*last, now)
	}
	d.Action, d.IsRetry, d.started = action, last != nil && !last.hasTurn, now
	return d
}

func (d Decision) attempt() placement.Attempt {
	return placement.Attempt{Revision: d.Result.Revision, RetryToken: d.Result.RetryToken}
}

// lastFailure returns how this very attempt has failed before, or nil.
func (d Decision) lastFailure() *failedAttempt {
	if last := d.Retry.failed; last != nil && last.attempt == d.attempt() && last.failure.Operation == d.Operation {
		return last
	}
	return nil
}

func (d Decision) keepError(failed failedAttempt, now time.Time) Decision {
	d.Action, d.Record, d.Retry.failed = "", WriteRecord, &failed
	d.Result.Error, d.Result.Warnings = failed.failure, failed.warnings
	return d.Requeue(failed.due.Sub(now))
}

// Throttled returns the decision for a retry whose turn is not until later.
func (d Decision) Throttled(turn, now time.Time) Decision {
	last := *d.lastFailure()
	last.due, last.hasTurn = turn, true
	return d.keepError(last, now)
}

// Repeats reports whether this process has met a failure of this attempt for that reason.
func (d Decision) Repeats(reason workload.Reason) bool {
	last := d.lastFailure()
	return last != nil && last.count > 0 && last.failure.Reason == reason
}

// After returns the decision that holds once its Action has been tried.
func (d Decision) After(outcome Outcome, now time.Time) Decision {
	action := d.Action
	if d.Action = ""; outcome.Copy != nil {
		d.Copy = outcome.Copy
	}
	if outcome.Postponed > 0 {
		d.Record, d.Retry.found = "", outcome.Found
		return d.Requeue(outcome.Postponed)
	}
	if outcome.Error != nil {
		failure := *outcome.Error
		failure.Since = metav1.NewTime(now)
		next := failedAttempt{attempt: d.attempt(), failure: &failure, warnings: outcome.Warnings, count: 1, started: d.started}
		if last := d.lastFailure(); last != nil {
			if next.refilled = last.refilled; last.failure.Reason == failure.Reason {
				failure.Since, next.count = last.failure.Since, last.nextCount()
			}
		}
		next.due = now.Add(d.target.Policy.RetryAfter(&failure, next.count, now))
		return d.keepError(next, now)
	}

	d.Retry.failed, d.Result.Warnings, d.Digest = nil, outcome.Warnings, outcome.Digest
	if action != Apply {
		return d.Requeue(recheckDelete)
	}
	if d.Source == nil {
		d.Result.Health = healthy // A namespace has no other.
	}
	if d.Previous().AppliedRevision == d.Result.Revision {
		d = countRepair(d, now)
	}
	return releaseTTLSoon(d)
}
