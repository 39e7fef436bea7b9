package decide

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/report"
)

// Action is the request to make. The zero Action is none.
type Action string

// The actions.
const (
	// Apply creates or updates the copy.
	Apply Action = "Apply"
	// Delete deletes the copy, unless that would destroy a volume.
	Delete Action = "Delete"
	// DeleteIfGone deletes an object's copy, even a volume's, once a live read shows that its source is gone.
	DeleteIfGone Action = "DeleteIfGone"
	// DeleteWithVolumes deletes the copy of a namespace that is proved deleted.
	DeleteWithVolumes Action = "DeleteWithVolumes"
	// Find reads the copy live, which its cache lacks if its stamp is damaged.
	Find Action = "Find"
	// ReadOthers asks for the other targets' records of the namespace, with which to decide again.
	ReadOthers Action = "ReadOthers"
	// Confirm asks for a verdict on a namespace, from its workspace, with which to decide again.
	Confirm Action = "Confirm"
	// ConfirmDeparture is Confirm from the hub's departure, for a workspace that cannot answer.
	ConfirmDeparture Action = "ConfirmDeparture"
)

// RecordAction is what to do with the record. The zero RecordAction leaves it.
type RecordAction string

// The actions on a record.
const (
	WriteRecord  RecordAction = "Write"
	DeleteRecord RecordAction = "Delete"
)

// Decision is what to do, and what the record says once that has succeeded. After
// turns it into the Decision that holds once the Action has been tried.
type Decision struct {
	Action    Action
	Operation workload.Operation
	// IsRetry is true if the Action repeats a failed one, and needs a turn from the workspace's rate limit.
	IsRetry bool
	// RecordFirst is true if the record must be written before the Action: were the
	// syncer to die after a delete, it must not still say Synced.
	RecordFirst bool
	// Variant and Scale say how to apply an object.
	Variant Variant
	Scale   Scale
	// Orphan is true if a delete must leave the copy's dependents.
	Orphan bool

	Record RecordAction
	// UID is that of the object that the record is about.
	UID types.UID
	// State is what the record says unless Result has an error.
	State      workload.State
	Result     report.Result
	Digest     string
	Placements []string
	// NameWarnings are about the names in Source that will not resolve.
	NameWarnings []string

	// Source is set for an object that belongs on the cluster, and Phase for a namespace.
	Source *Source
	Phase  Phase
	// Stored is the record, if there is one. Copy is nil if there is none or it is not known.
	Stored *records.Record
	Copy   *Copy

	Retry Retry
	// RequeueAfter is when to decide again at the latest, or zero.
	RequeueAfter time.Duration

	target Target
	// started is when the Action was decided on.
	started time.Time
	// copyIsLive is true if Copy is what a live read has just found.
	copyIsLive bool
	volumes    volumeLedger
	// report is nil unless the copy has been assessed.
	report *health.Report
	// claimCreated is what the record says unless Source has a copy.
	claimCreated *metav1.Time
}

func newDecision(target Target, record cached.Value[*records.Record], copied cached.Value[*Copy], retry Retry) Decision {
	d := Decision{target: target, Retry: retry}
	d.Stored, _ = record.Get()
	var known bool
	if d.Copy, known = copied.Get(); known && retry.found != nil {
		d.Copy, d.copyIsLive = retry.found.Copy, true
	}
	d.Retry.found = nil
	return d
}

// Previous returns the record's status, which is empty unless it is about this very object.
func (d Decision) Previous() *workload.RecordStatus {
	if d.Stored == nil || d.Stored.Object.UID != d.UID {
		return &workload.RecordStatus{}
	}
	return &d.Stored.Status
}

// HasCopy reports whether the copy was made from this very object.
func (d Decision) HasCopy() bool { return d.Copy != nil && d.Copy.Stamp.UID == d.UID }

// hasPredecessor reports whether the copy was made from an earlier object of the same name.
func (d Decision) hasPredecessor() bool {
	return d.Copy != nil && !d.HasCopy() && !d.Copy.Stamp.Damaged()
}

// mayHideCopy reports whether the record knows of a copy that only a cache says is gone.
func (d Decision) mayHideCopy() bool {
	return d.Copy == nil && !d.copyIsLive && d.Stored != nil && d.Stored.Status.AppliedRevision != ""
}

// Status returns what the record must say, and whether that needs a write.
func (d Decision) Status(now time.Time) (next workload.RecordStatus, changed bool) {
	previous, result := d.Previous(), d.Result
	if d.HasCopy() {
		result.Applied = d.Copy.Stamp.Revision
	} else if d.Copy != nil && d.Copy.Stamp.Damaged() {
		result.Applied = previous.AppliedRevision
	}
	result.Error = cmp.Or(result.Error, d.volumes.loss)
	next = d.target.Policy.Next(previous, result, now)
	next.AppliedDigest, next.Placements, next.ClaimCreated, next.Stage = d.Digest, d.Placements, d.claimCreated, previous.Stage
	d.volumes.store(&next)
	d.storeReport(&next)
	if d.Copy == nil {
		next.OriginalNameUID = previous.OriginalNameUID
	} else if d.Copy.OriginalName {
		next.OriginalNameUID = d.Copy.UID
	}
	if d.Source != nil && d.HasCopy() {
		next.ClaimCreated = d.Source.ClaimCreated
		if d.Copy.Stage == "" || progress.Trails(next.Stage, d.Copy.Stage) {
			next.Stage = d.Copy.Stage
		}
	}
	if next.Error == nil {
		next.State = d.State
	} else if reason := result.Error.Reason; reason == workload.ReasonVolumeLost || reason == workload.ReasonVolumesHeld {
		next.Error.Message = result.Error.Message // It says what to do about these very volumes.
	}
	if d.target.ReachableSince.IsZero() && previous.ObservedRevision == next.ObservedRevision &&
		(previous.State == workload.StateUnknown || next.Error != nil && next.Error.Reason == workload.ReasonTargetUnavailable) {
		return next, false // An outage is for the hub to judge, by the heartbeats that it stops.
	}
	return next, d.Stored == nil || !equality.Semantic.DeepEqual(previous, &next)
}

// Requeue asks for another decision after wait at the latest.
func (d Decision) Requeue(wait time.Duration) Decision {
	d.RequeueAfter = workers.Sooner(d.RequeueAfter, max(wait, time.Millisecond))
	return d
}

func (d Decision) write(state workload.State) Decision {
	d.Record, d.State = WriteRecord, state
	return d
}

// deleteRecord is for an object that has no copy, and needs none.
func (d Decision) deleteRecord() Decision {
	if d.Retry = (Retry{}); d.Stored != nil {
		d.Record = DeleteRecord
	}
	return d
}

// fail records a failure that was found without an attempt. It ends with its cause, and so has no backoff.
func (d Decision) fail(failure *workload.SyncError) Decision {
	d.Retry.recalled, d.Retry.failed, d.Result.Error, d.Record = true, nil, failure, WriteRecord
	return d
}

// aboutRemoval makes the record's subject whatever is to be removed.
func (d Decision) aboutRemoval() Decision {
	switch {
	case d.Stored != nil:
		d.UID, d.Result.Revision = d.Stored.Object.UID, d.Stored.Status.ObservedRevision
	case d.Copy != nil:
		d.UID, d.Result.Revision = d.Copy.Stamp.UID, d.Copy.Stamp.Revision
	}
	d.State = workload.StateDeleting
	return d
}

// applyOperation is what applying the object now would be.
func (d Decision) applyOperation() workload.Operation {
	if d.Copy == nil && d.Result.Applied == "" {
		return workload.OperationCreate
	}
	return workload.OperationUpdate
}

// withoutWatch is for a decision that needs a cache of the cluster which is not
// current. A result that the record has for this attempt stands until the hold has
// passed on a reachable cluster: an API server that starts up refuses watches for a
// moment, in many ways.
func (d Decision) withoutWatch(operation workload.Operation, watch cached.State, now time.Time) Decision {
	if watch.Err == nil {
		return d // The watch is starting, and requeues everything when it has.
	}
	since := watch.Since
	if reachable := d.target.ReachableSince; reachable.IsZero() {
		since = now
	} else if reachable.After(since) {
		since = reachable
	}
	previous := d.Previous()
	answered := previous.ObservedRevision == d.Result.Revision && previous.State != workload.StateUnknown && previous.State != "" &&
		(previous.Error == nil || previous.RetryToken == d.Result.RetryToken)
	if left := since.Add(d.target.Policy.Hold + time.Second).Sub(now); left > 0 && answered {
		return d.Requeue(left)
	}
	failure := d.target.Redactor.Describe(workload.OperationUpdate, watch.Err)
	failure.Operation, failure.Since = operation, metav1.NewTime(since)
	if failure.Retry == workload.RetryPaused {
		failure = report.NewError(operation, workload.ReasonUnknown, failure.Message)
	}
	return d.fail(failure)
}

// NotServed reports whether a watch has failed because the cluster does not have its kind.
func NotServed(watch cached.State) bool {
	failure := report.Redactor{}.Describe(workload.OperationUpdate, watch.Err)
	return failure != nil && failure.Reason == workload.ReasonAPINotServed
}
