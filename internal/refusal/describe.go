// Package refusal turns an error that a cluster gave into a reason, and a cause that is safe to show.
package refusal

import (
	"cmp"
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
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

// NewError makes an error with the actor and the retry policy of a reason.
type NewError func(op workload.Operation, reason workload.Reason, message string) *workload.SyncError

// Describe classifies an error that client-go returned, and makes it safe for the
// tenant. It returns nil if err is nil, or says that what op deletes is already gone.
func Describe(s redact.Scrubber, op workload.Operation, err error, newError NewError) *workload.SyncError {
	if err == nil {
		return nil
	}
	var d diagnosis
	if answer := apierrors.APIStatus(nil); !errors.As(err, &answer) {
		d = diagnoseTransport(err)
	} else if status := answer.Status(); op == workload.OperationDelete && saysGone(status) {
		return nil
	} else {
		d = locateQuantities(s.Object(), diagnoseStatus(op, status))
	}

	if s.Blind() && (d.refuser != "" || d.detail != "" || len(d.faults) > 0) {
		// It is tried again soon, and has a cause of its own, so that the real words replace it.
		withheld := newError(op, d.reason, redact.Withheld)
		withheld.Retry, withheld.Causes = workload.RetryBackoff, []workload.Cause{{Message: redact.Withheld}}
		return withheld
	}

	refuser := s.Name(d.refuser, maxRefuserBytes)
	causes, omitted := safeCauses(s, d.faults)
	message := strings.NewReplacer("{refuser}", refuser, "{server}", serverOf(op)).Replace(d.lead)
	detail := s.Line(d.detail, workload.MaxMessageBytes-len(message)-len(": "))
	message = cmp.Or(joinParts(message, detail), joinCauses(causes, omitted))

	described := newError(op, d.reason, message)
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
