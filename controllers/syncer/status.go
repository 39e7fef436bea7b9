package syncer

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
)

// statusState is what a source's status was last made from. kcp may prune what is
// written, so comparing the two statuses alone could write for ever.
type statusState struct {
	sourceVersion, copyVersion, failure string
	// blind and foreign say which Secrets were known.
	blind   bool
	foreign string
	quotes  *redact.Quotes
	// refusals counts refused writes in a row.
	refusals int
}

// copyStatusBack gives the source its copy's status. kcp's refusal goes into the decision's result.
func copyStatusBack(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision, last statusState) (decide.Decision, statusState, error) {
	if !in.Kind.HasStatus || !in.Namespace.WritesStatus && !d.ReportsEnd(in.Namespace) {
		return d, statusState{}, nil
	}
	foreign, failure := s.foreign(), shownFailure(in.Kind, d.Previous())
	next := statusState{sourceVersion: d.Source.Version, blind: s.blind() || foreign.failed, foreign: foreign.digest, quotes: last.quotes}
	if failure != nil {
		next.failure = string(failure.Reason) + ": " + failure.Message
	}
	if d.HasCopy() {
		next.copyVersion = d.Copy.Version
	}
	if next == last {
		return d, last, nil
	}

	source, err := s.withContent(ctx, in.Kind, d.Source)
	if source == nil {
		return d.Requeue(askKCPAgain), last, err
	}
	object := source.Content.Unpack()
	stored := copies.StatusOf(object)
	status := copies.Status{}
	switch _, copyKnown := in.Copy.Get(); {
	case d.HasCopy():
		status = copies.Status(d.Copy.Status.Unpack().Object).ToWorkspace(d.Copy.Stamp, d.Copy.Generation, func(raw map[string]any) (safe map[string]any) {
			safe, next.quotes = redact.KeepHidden(s.redactor()(), last.quotes, map[string]any(stored), func(r redact.Scrubber) map[string]any { return r.Status(raw) })
			return safe
		})
		last = statusState{quotes: next.quotes, refusals: last.refusals} // It is what a failed write leaves.
	case !copyKnown || d.Finished() != nil:
		// The status is the last known, or the last there will be.
		status = copies.Pack(stored).Unpack().Object
		status.ClearFailed()
	}
	if failure != nil {
		status.MarkFailed(s.caches.target.Name, failure)
	}
	if len(status)+len(stored) == 0 || reflect.DeepEqual(status, stored) {
		return d, next, nil
	}
	object.Object["status"] = map[string]any(status)
	if next.sourceVersion, err = writeStatus(ctx, s, in.Kind, object); err != nil {
		return statusRefused(ctx, s, d, last, err)
	}
	return d, next, nil
}

// shownFailure returns the failure that the object itself should show, if any.
func shownFailure(kind provider.Kind, record *workload.RecordStatus) *workload.SyncError {
	if !kind.HasConditions || record.State != workload.StateFailed || record.Error == nil || record.Error.Operation == workload.OperationReportStatus {
		return nil
	}
	return record.Error
}

func writeStatus(ctx context.Context, s subject, kind provider.Kind, object *unstructured.Unstructured) (version string, err error) {
	written, err := s.home.Client.Dynamic.Resource(kind.GroupVersionResource()).Namespace(s.namespace).
		UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: copies.FieldManager})
	if err != nil {
		return "", err
	}
	if sources := s.sources(s.kind); sources != nil {
		sources.Observe(written)
	}
	return written.GetResourceVersion(), nil
}

func statusRefused(ctx context.Context, s subject, d decide.Decision, last statusState, err error) (decide.Decision, statusState, error) {
	redactor := s.redactor()
	failure := redactor.Describe(workload.OperationReportStatus, err)
	switch {
	case kcp.IsMissing(err, s.name):
		return d, last, nil
	case ctx.Err() != nil, apierrors.IsConflict(err) && failure.Refuser == "":
		return d, last, fmt.Errorf("copying status back: %w", err)
	case failure.Retry == workload.RetryPaused:
		// The status is the cluster's, and the schema that refuses it the operator's.
		failure.Actor, failure.Retry = workload.ActorOperator, workload.RetryBackoff
	}
	countAttempt(workload.OperationReportStatus, failure)
	if previous := d.Previous().Error; previous == nil || previous.Operation != workload.OperationReportStatus {
		log.FromContext(ctx).Info("Cannot copy status back", "error", redactor.forOperator(err))
	}
	if last.refusals++; d.Result.Error == nil {
		d.Result.Error = failure
	}
	return d.Requeue(s.caches.policy.RetryAfter(failure, last.refusals, time.Now())), last, nil
}

// clearStatus empties an object's status. Only a failed read or a conflict is an error: nothing else may keep the copy from going.
func clearStatus(ctx context.Context, s subject, in decide.ObjectInput) error {
	source, _ := in.Source.Get()
	source, err := s.withContent(ctx, in.Kind, source)
	if source == nil {
		return err
	}
	object := source.Content.Unpack()
	if len(copies.StatusOf(object)) == 0 {
		return nil
	}
	delete(object.Object, "status")
	_, err = writeStatus(ctx, s, in.Kind, object)
	if apierrors.IsConflict(err) {
		return fmt.Errorf("clearing status: %w", err)
	} else if err != nil {
		log.FromContext(ctx).Info("Cannot clear status", "error", s.redactor().forOperator(err))
	}
	return nil
}
