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
	"github.com/landfall-project/landfall/internal/copies"
)

// statusInputs is what the source's status was last made from. kcp may prune what
// is written, so comparing the two statuses alone could write for ever.
type statusInputs struct {
	sourceVersion, copyVersion string
	failure                    trouble
}

// copyStatusBack gives the source its copy's status. kcp's refusal goes into the result.
func (o *objectPass) copyStatusBack(ctx context.Context) error {
	if !o.kind.HasStatus || !o.standing.writesStatus {
		o.memory.status = nil
		return nil
	}
	inputs, failure := statusInputs{sourceVersion: o.source.version}, o.shownFailure()
	if failure != nil {
		inputs.failure = trouble{failure.Reason, failure.Message}
	}
	hasCopy := o.watched() && o.copy != nil && o.copy.stamp.UID == o.uid
	if hasCopy {
		inputs.copyVersion = o.copy.version
	}
	if o.memory.status != nil && *o.memory.status == inputs {
		return nil
	}

	object := o.source.content.object()
	stored, _ := object.Object["status"].(map[string]any)
	status := copies.Status{}
	switch {
	case hasCopy:
		status = o.copy.status.unpack()
		status.ToWorkspace(o.owner, o.copy.stamp, o.copy.generation, o.redactor(o.result.Health.Degraded()).Text)
	case !o.watched() || o.finished() != nil:
		// The status is the last known, or the last there will be.
		status = pack(stored).unpack()
		status.ClearFailed()
	}
	if failure != nil {
		status.MarkFailed(o.target.Name, failure)
	}
	if len(status)+len(stored) > 0 && !reflect.DeepEqual(map[string]any(status), stored) {
		object.Object["status"] = map[string]any(status)
		written, err := o.writeStatus(ctx, object)
		if err != nil {
			return o.statusRefused(ctx, err)
		}
		inputs.sourceVersion = written.version
	}
	o.memory.status, o.memory.statusFailures = &inputs, 0
	return nil
}

func (o *objectPass) writeStatus(ctx context.Context, object *unstructured.Unstructured) (*source, error) {
	written, err := o.view.client.Dynamic.Resource(o.kind.GroupVersionResource()).Namespace(o.task.namespace).
		UpdateStatus(ctx, object, metav1.UpdateOptions{FieldManager: copies.FieldManager})
	if err != nil {
		return nil, err
	}
	return o.sources.Observe(written), nil
}

// takeStatusBack empties the status of an object that is about to run nowhere.
// It would otherwise show ready replicas, or a failure, for ever.
func (o *objectPass) takeStatusBack(ctx context.Context) error {
	if !o.kind.HasStatus || o.source == nil || o.record == nil || o.inventory == nil || o.settings.paused || !o.runsNowhere() {
		return nil
	}
	// A Job's end must stay known, and a claim's copy stays.
	if o.source.finished != nil || o.task.kind == copies.ClaimKind && o.copy != nil {
		return nil
	}
	object := o.source.content.object()
	if stored, _ := object.Object["status"].(map[string]any); len(stored) == 0 {
		return nil
	}
	delete(object.Object, "status")
	_, err := o.writeStatus(ctx, object)
	if apierrors.IsConflict(err) {
		return fmt.Errorf("taking status back: %w", err)
	}
	if err != nil { // It must not keep the copy from going.
		log.FromContext(ctx).Info("Cannot take status back", "error", o.redactor(true).ForOperator(err.Error()))
	}
	return nil
}

func (o *objectPass) runsNowhere() bool {
	switch o.standing.phase {
	case placed:
		return o.source.skipped && o.standing.writesStatus
	case unplaced, absent:
		namespace, _ := o.view.assign(o.target, o.task.namespace)
		return namespace != nil && !o.view.routes().Runs(namespace.Labels)
	default:
		return false
	}
}

// shownFailure returns the failure that the object itself should show, if any.
func (o *objectPass) shownFailure() *workload.SyncError {
	recorded := o.previous()
	if !o.kind.HasConditions || recorded.State != workload.StateFailed || recorded.Error == nil ||
		recorded.Error.Operation == workload.OperationReportStatus {
		return nil
	}
	return recorded.Error
}

func (o *objectPass) statusRefused(ctx context.Context, err error) error {
	redactor := o.redactor(true)
	failure := redactor.Describe(workload.OperationReportStatus, err)
	switch {
	case isMissing(err, o.task.name):
		return nil
	case ctx.Err() != nil, apierrors.IsConflict(err) && failure.Refuser == "":
		return fmt.Errorf("copying status back: %w", err)
	case failure.Retry == workload.RetryPaused:
		// The status is the cluster's, and the schema that refuses it the operator's.
		failure.Actor, failure.Retry = workload.ActorOperator, workload.RetryBackoff
	}
	countAttempt(workload.OperationReportStatus, failure)
	if previous := o.previous().Error; previous == nil || previous.Operation != workload.OperationReportStatus {
		log.FromContext(ctx).Info("Cannot copy status back", "error", redactor.ForOperator(err.Error()))
	}
	o.memory.statusFailures++
	o.again(o.options.Policy.RetryAfter(failure, o.memory.statusFailures, time.Now()))
	if o.result.Error == nil {
		o.result.Error = failure
	}
	return nil
}
