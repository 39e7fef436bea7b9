package syncer

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

const (
	// retriesPerSecond bounds one workspace's repeated attempts, so that its
	// failures leave the cluster's API server to others.
	retriesPerSecond = 25
	// manyFailures asks a policy for its longest wait.
	manyFailures = 1000
)

// memory is what a task keeps between passes. All of it can be lost: a restart
// rebuilds it from the record, or from one more request.
type memory struct {
	// recalled is true once the record's failure, if any, has been taken over.
	recalled bool
	failed   *failedAttempt
	// found, if set, replaces the mirror's copy for one pass.
	found     *foundCopy
	diagnosis *diagnosis
	status    *statusInputs
	statusDue time.Time
	repairs   *repairs
	// statusFailures counts refused status writes in a row.
	statusFailures int
}

type failedAttempt struct {
	attempt  placement.Attempt
	failure  *workload.SyncError
	warnings []string
	count    int
	due      time.Time
	// allowed is true once due is a turn in the workspace's allowance.
	allowed bool
}

func (m *memory) worthKeeping() bool {
	return m.failed != nil || m.found != nil || m.diagnosis != nil || m.status != nil || m.repairs != nil || time.Now().Before(m.statusDue)
}

// memories hands each task's memory to the one worker that has the task.
type memories struct {
	mu  sync.Mutex
	all map[task]*memory
}

func (m *memories) take(t task) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.all[t]
	if taken == nil {
		return &memory{}
	}
	delete(m.all, t)
	return taken
}

func (m *memories) keep(t task, kept *memory) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all == nil {
		m.all = map[task]*memory{}
	}
	m.all[t] = kept
}

// postponed is the end of an act that was no attempt, and says when to look again.
type postponed time.Duration

func (postponed) Error() string { return "postponed" }

const (
	// errLookAgain means that a request was built on an outdated copy.
	errLookAgain = postponed(50 * time.Millisecond)
	// errLookAgainLater means that a delete lacks its evidence.
	errLookAgainLater = postponed(5 * time.Second)
)

// refusal is a failure that the syncer has classified itself.
type refusal trouble

func (r refusal) Error() string { return r.message }

// try runs act, unless the same attempt has failed and is not due again. A failure,
// new or standing, goes into the result. settled is false if there is no result to record.
func (p *pass) try(ctx context.Context, operation workload.Operation, act func(context.Context) error) (settled bool) {
	attempt, now := p.attempt(), time.Now()
	p.recall(now)
	last := p.memory.failed
	if last != nil && (last.attempt != attempt || last.failure.Operation != operation) {
		last = nil
	}
	if last != nil && !last.allowed && !now.Before(last.due) {
		last.due, last.allowed = now.Add(p.retries.reserve(p.task.workspace, now)), true
	}
	if last != nil && now.Before(last.due) {
		p.stand(last, now)
		return true
	}

	ctx, warnings := collectWarnings(ctx)
	err := act(ctx)
	if wait, isPostponed := errors.AsType[postponed](err); isPostponed {
		p.again(time.Duration(wait))
		return false
	}
	if ctx.Err() == context.Canceled {
		return false
	}
	failure := p.describe(ctx, operation, err, *warnings, last)
	countAttempt(operation, failure)
	if failure == nil {
		p.memory.failed = nil
		return true
	}

	now = time.Now()
	failure.Since = metav1.NewTime(now)
	next := &failedAttempt{attempt: attempt, failure: failure, warnings: p.result.Warnings, count: 1}
	if last != nil && last.failure.Reason == failure.Reason {
		failure.Since, next.count = last.failure.Since, last.count+1
	}
	next.due = now.Add(p.options.Policy.RetryAfter(failure, next.count, now))
	p.memory.failed = next
	p.stand(next, now)
	return true
}

func (p *pass) attempt() placement.Attempt {
	return placement.Attempt{Revision: p.result.Revision, RetryToken: p.result.RetryToken}
}

func (p *pass) stand(failed *failedAttempt, now time.Time) {
	p.result.Error, p.result.Warnings = failed.failure, failed.warnings
	p.again(failed.due.Sub(now))
}

// recall takes over a failure from before a restart, so that a pause lasts.
func (p *pass) recall(now time.Time) {
	previous := p.previous()
	if !p.memory.recalled && previous.Error != nil && previous.State != workload.StatePending {
		p.memory.failed = &failedAttempt{
			attempt:  placement.Attempt{Revision: previous.ObservedRevision, RetryToken: previous.RetryToken},
			failure:  previous.Error,
			warnings: previous.Warnings,
			due:      now,
		}
		if previous.Error.Retry == workload.RetryPaused {
			p.memory.failed.due = now.Add(p.options.Policy.RetryAfter(previous.Error, 1, now))
		}
	}
	p.memory.recalled = true
}

// block makes the result a failure that was found without an attempt. It ends
// with its cause, and so has no backoff.
func (p *pass) block(failure *workload.SyncError) {
	p.memory.recalled, p.memory.failed, p.result.Error = true, nil, failure
}

// blockOnWatch reports that the copies cannot be watched. A result that the record
// has for this attempt stands until the hold has passed on a reachable cluster:
// an API server that starts up refuses watches for a moment, in many ways.
func (p *pass) blockOnWatch(ctx context.Context, operation workload.Operation, state mirror.State) (settled bool) {
	if state.Err == nil {
		return false // The watch is starting, and wakes the task when it has.
	}
	since := state.Since
	if reachable := p.cluster.reachableSince.Load(); reachable == nil {
		since = time.Now()
	} else if reachable.After(since) {
		since = *reachable
	}
	if left := time.Until(since.Add(p.options.Policy.Hold + time.Second)); left > 0 && p.answered() {
		p.again(left)
		return false
	}
	// Without a watch, only the record knows that there is a copy.
	if p.result.Applied = p.previous().AppliedRevision; p.result.Applied != "" && operation == workload.OperationCreate {
		operation = workload.OperationUpdate
	}
	failure := p.redactor(false).Describe(workload.OperationUpdate, state.Err)
	failure.Operation, failure.Since = operation, metav1.NewTime(since)
	if failure.Retry == workload.RetryPaused {
		failure = report.NewError(operation, workload.ReasonUnknown, failure.Message)
	}
	log.FromContext(ctx).V(1).Info("Cannot sync without a watch", "reason", failure.Reason)
	p.block(failure)
	return true
}
