package report

import (
	"cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/internal/refusal"
)

// Describe classifies an error that client-go returned, and makes it safe for
// the tenant. It sets every field but Since.
//
// It returns nil if err is nil, or if op is Delete and the server says that the
// object is already gone. The 404 of a webhook or of an unserved kind does not say so.
func (r Redactor) Describe(op workload.Operation, err error) *workload.SyncError {
	return refusal.Describe(r.scrubber(), op, err, NewError)
}

// NewError describes a failure that the syncer finds by itself. The actor and
// the retry policy follow from the reason. The message is made one bounded
// line, but is not redacted: pass a cluster's words through [Redactor.Text] first.
func NewError(op workload.Operation, reason workload.Reason, message string) *workload.SyncError {
	e := &workload.SyncError{
		Operation: op,
		Reason:    reason,
		Actor:     workload.ActorOperator,
		Retry:     workload.RetryBackoff,
		Message:   cmp.Or(redact.Fit(message, workload.MaxMessageBytes), "no cause was given"),
	}
	switch reason {
	case workload.ReasonInvalid, workload.ReasonImmutable, workload.ReasonTooLarge:
		e.Actor, e.Retry = workload.ActorUser, workload.RetryPaused
	case workload.ReasonQuotaExceeded, workload.ReasonConflict, workload.ReasonVolumesHeld, workload.ReasonVolumeLost:
		e.Actor = workload.ActorUser
	case workload.ReasonAdmissionDenied:
		// After a delete the user has no object left to change.
		if op != workload.OperationDelete {
			e.Actor = workload.ActorUser
		}
	case workload.ReasonTargetUnavailable:
		e.Actor = workload.ActorNone
	}
	return e
}
