package syncer

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

// retriesPerSecond bounds one workspace's repeated attempts, so that its
// failures leave the cluster's API server to others.
const retriesPerSecond = 25

// throttle holds a retry back until the workspace's next turn.
func throttle(retries *workspaceRateLimiter, s subject, d decide.Decision) decide.Decision {
	if now := time.Now(); d.IsRetry {
		if wait := retries.of(s.workspace, now).ReserveN(now, 1).DelayFrom(now); wait > 0 {
			return d.Throttled(now.Add(wait), now)
		}
	}
	return d
}

// attempt makes a decision's request, and turns the cluster's answer into what a tenant may read.
func attempt(ctx context.Context, s subject, d decide.Decision, request func(context.Context) (decide.Outcome, error)) decide.Decision {
	ctx, warnings := cluster.CollectWarnings(ctx)
	outcome, err := request(ctx)
	if ctx.Err() == context.Canceled {
		outcome.Postponed = time.Second
	}
	if outcome.Postponed > 0 {
		return d.After(outcome, time.Now())
	}
	if err != nil || len(*warnings) > 0 {
		redactor := s.requestRedactor(d)
		outcome.Warnings = redactor.distinct(*warnings)
		if outcome.Error = describe(s, redactor, d.Operation, err); outcome.Error != nil && !d.Repeats(outcome.Error.Reason) {
			log.FromContext(ctx).Info("Sync failed", "operation", d.Operation, "reason", outcome.Error.Reason,
				"clusterNamespace", s.clusterNamespace, "error", redactor.forOperator(err))
		}
	}
	countAttempt(d.Operation, outcome.Error)
	return d.After(outcome, time.Now())
}

// describe returns nil for a success.
func describe(s subject, redactor redactor, operation workload.Operation, err error) *workload.SyncError {
	if own, ok := errors.AsType[cluster.Refusal](err); ok {
		// It can name the cluster's fields, and so its keys.
		return report.NewError(operation, own.Reason, redactor.Text(own.Message))
	}
	failure := redactor.Describe(operation, err)
	if failure == nil || s.kind != copies.NamespaceKind || operation == workload.OperationDelete || failure.Reason == workload.ReasonTargetUnavailable {
		return failure
	}
	// All that is in a namespace's copy is the operator's, so no refusal of it is the user's to fix.
	operators := report.NewError(operation, workload.ReasonNamespaceUnavailable, failure.Message)
	operators.Refuser = failure.Refuser
	return operators
}
