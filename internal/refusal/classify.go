package refusal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
)

var (
	// The object's name is quoted, so it cannot pass for the preamble's end.
	statusPreamble = regexp.MustCompile(`^(?:Internal error occurred: )*(?:(?:[\w.-]+ (?:` + redact.QuotedPattern + ` )?is )?(forbidden|invalid): )?`)
	requestPrefix  = regexp.MustCompile(`^(?:Get|Put|Post|Patch|Delete) ` + redact.QuotedPattern + `: `)
)

// saysGone accepts only the storage layer's own words. The syncer takes them as
// proof that a copy is deleted, and a webhook can forge all of a Status but the
// beginning of its message.
func saysGone(status metav1.Status) bool {
	if status.Reason != metav1.StatusReasonNotFound || status.Details == nil {
		return false
	}
	resource := schema.GroupResource{Group: status.Details.Group, Resource: status.Details.Kind}
	return !strings.Contains(resource.String(), " ") && status.Message == fmt.Sprintf("%s %q not found", resource, status.Details.Name)
}

func diagnoseStatus(op workload.Operation, status metav1.Status) diagnosis {
	causes := ptr.Deref(status.Details, metav1.StatusDetails{}).Causes
	preamble := statusPreamble.FindStringSubmatch(status.Message)
	text, verdict := status.Message[len(preamble[0]):], preamble[1]

	// After "is invalid" comes a field path, which can hold the user's map keys.
	if verdict == "invalid" {
		return diagnoseFields(causes, text)
	}
	if d, ok := matchText(fromStatus, text); ok {
		switch d.reason {
		case workload.ReasonInvalid:
			if d.faults = typingFaults(d.detail); len(d.faults) > 0 {
				d.detail = ""
			}
		case workload.ReasonAdmissionDenied:
			d.faults = slices.DeleteFunc(faultsOf(causes), func(f fault) bool { return f.field == "" })
		}
		return d
	}
	// client-go makes up a Status for the error page of a proxy or of the router.
	madeUp := slices.ContainsFunc(causes, func(c metav1.StatusCause) bool { return c.Type == metav1.CauseTypeUnexpectedServerResponse })
	writes := op == workload.OperationCreate || op == workload.OperationUpdate
	switch code := status.Code; {
	case madeUp:
		return diagnoseCode(status, madeUp)
	case code == http.StatusForbidden && verdict == "forbidden":
		// The rules have taken the authorizer's refusals. The rest are admission plugins'.
		return diagnosis{reason: workload.ReasonAdmissionDenied, detail: text}
	case code == http.StatusUnprocessableEntity, code == http.StatusBadRequest && writes:
		return diagnoseFields(causes, text)
	case status.Reason == metav1.StatusReasonAlreadyExists:
		return diagnosis{reason: workload.ReasonConflict, lead: "the name is taken on {server}"}
	}
	return diagnoseCode(status, madeUp)
}

// diagnoseCode is the last resort, for answers that say no more than their code.
func diagnoseCode(status metav1.Status, madeUp bool) diagnosis {
	unavailable := func(lead string) diagnosis { return diagnosis{reason: workload.ReasonTargetUnavailable, lead: lead} }
	switch code := status.Code; {
	case code == http.StatusUnauthorized:
		return diagnosis{reason: workload.ReasonForbidden, lead: leadCredentials}
	case code == http.StatusForbidden:
		return diagnosis{reason: workload.ReasonForbidden, lead: leadRights}
	case code == http.StatusNotFound && !saysGone(status), code == http.StatusMethodNotAllowed:
		return diagnosis{reason: workload.ReasonAPINotServed, lead: leadNotServed}
	case code == http.StatusRequestEntityTooLarge:
		return diagnosis{reason: workload.ReasonTooLarge, lead: leadTooLarge}
	case code == http.StatusConflict, code == http.StatusGone:
		return unavailable("the object changed on {server} during the request")
	case code == http.StatusTooManyRequests:
		return unavailable("{server} is overloaded")
	case code == http.StatusRequestTimeout, code == http.StatusGatewayTimeout, status.Reason == metav1.StatusReasonServerTimeout:
		return unavailable(leadTimeout)
	case code > http.StatusNotImplemented, code == http.StatusInternalServerError && madeUp:
		return unavailable("{server} is unavailable")
	}
	return diagnosis{reason: workload.ReasonUnknown, detail: status.Message}
}

func diagnoseTransport(err error) diagnosis {
	if meta.IsNoMatchError(err) {
		return diagnosis{reason: workload.ReasonAPINotServed, lead: leadNotServed}
	}
	netErr, isNet := errors.AsType[net.Error](err)
	if errors.Is(err, context.DeadlineExceeded) || isNet && netErr.Timeout() {
		return diagnosis{reason: workload.ReasonTargetUnavailable, lead: leadTimeout}
	}
	// TLS and HTTP/2 keep their error types private. A refused certificate can
	// come wrapped in a failed read, which says less.
	var found diagnosis
	for e := err; e != nil; e = errors.Unwrap(e) {
		d, ok := matchText(fromClient, requestPrefix.ReplaceAllString(e.Error(), ""))
		if ok && (found.reason == "" || found.lead == leadConnection) {
			found = d
		}
	}
	if found.reason != "" {
		return found
	}
	if isNet || errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return diagnosis{reason: workload.ReasonTargetUnavailable, lead: leadConnection}
	}
	return diagnosis{reason: workload.ReasonUnknown, detail: err.Error()}
}
