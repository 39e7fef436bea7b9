package report

import (
	"cmp"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const maxRefuserBytes = 253

// diagnosis is a classified error that is not yet safe to show.
type diagnosis struct {
	reason workload.Reason
	// lead opens the message. It is in our own words, so it is never redacted
	// and never cut. It can hold the placeholders {refuser} and {server}.
	lead string
	// refuser, detail and faults are the server's words.
	refuser string
	detail  string
	faults  []fault
}

// Describe classifies an error that client-go returned, and makes it safe for
// the tenant. It sets every field but Since.
//
// It returns nil if err is nil, or if op is Delete and the server says that the
// object is already gone. The 404 of a webhook or of an unserved kind does not say so.
func (r Redactor) Describe(op workload.Operation, err error) *workload.SyncError {
	if err == nil {
		return nil
	}
	var d diagnosis
	if answer := apierrors.APIStatus(nil); !errors.As(err, &answer) {
		d = diagnoseTransport(err)
	} else if status := answer.Status(); op == workload.OperationDelete && saysGone(status) {
		return nil
	} else {
		d = r.locateQuantities(diagnoseStatus(op, status))
	}

	s := r.scrubber()
	refuser := s.refuser(d.refuser)
	causes, omitted := s.causes(d.faults)
	message := strings.NewReplacer("{refuser}", refuser, "{server}", serverOf(op)).Replace(d.lead)
	detail := s.forTenant(d.detail, workload.MaxMessageBytes-len(message)-len(": "))
	message = cmp.Or(joinParts(message, detail), joinCauses(causes, omitted))

	described := NewError(op, d.reason, message)
	described.Refuser = refuser
	described.Causes = causes
	return described
}

func serverOf(op workload.Operation) string {
	if op == workload.OperationReportStatus {
		return "kcp"
	}
	return "the cluster"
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
		Message:   cmp.Or(shorten(oneLine(message), workload.MaxMessageBytes), "no cause was given"),
	}
	switch reason {
	case workload.ReasonInvalid, workload.ReasonImmutable, workload.ReasonTooLarge:
		e.Actor, e.Retry = workload.ActorUser, workload.RetryPaused
	case workload.ReasonQuotaExceeded, workload.ReasonConflict:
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
