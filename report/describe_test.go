package report_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

func TestNewError(t *testing.T) {
	const user, operator = workload.ActorUser, workload.ActorOperator
	const paused, backoff = workload.RetryPaused, workload.RetryBackoff
	for _, want := range []workload.SyncError{
		{Reason: workload.ReasonInvalid, Actor: user, Retry: paused},
		{Reason: workload.ReasonImmutable, Actor: user, Retry: paused},
		{Reason: workload.ReasonTooLarge, Actor: user, Retry: paused},
		{Reason: workload.ReasonAdmissionDenied, Actor: user, Retry: backoff, Operation: workload.OperationCreate},
		{Reason: workload.ReasonAdmissionDenied, Actor: operator, Retry: backoff, Operation: workload.OperationDelete},
		{Reason: workload.ReasonQuotaExceeded, Actor: user, Retry: backoff},
		{Reason: workload.ReasonConflict, Actor: user, Retry: backoff},
		{Reason: workload.ReasonAdmissionUnavailable, Actor: operator, Retry: backoff},
		{Reason: workload.ReasonForbidden, Actor: operator, Retry: backoff},
		{Reason: workload.ReasonAPINotServed, Actor: operator, Retry: backoff},
		{Reason: workload.ReasonNamespaceUnavailable, Actor: operator, Retry: backoff},
		{Reason: workload.ReasonTargetUnavailable, Actor: workload.ActorNone, Retry: backoff},
		{Reason: workload.ReasonUnknown, Actor: operator, Retry: backoff},
		{Reason: "OfAnotherSyncer", Actor: operator, Retry: backoff},
	} {
		want.Message = "two lines"
		if diff := cmp.Diff(&want, report.NewError(want.Operation, want.Reason, "two\n lines\n")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestTypingErrorsBecomeSortedCauses(t *testing.T) {
	err := statusError(500, "failed to create typed patch object (a/b; apps/v1, Kind=Deployment): errors:\n"+
		"  .spec.z: field not declared in schema\n"+
		`  .spec.env[name="a: b"].value: expected string, got &value.valueUnstructured{Value:1}`)
	want := []workload.Cause{
		{Field: `spec.env[name="a: b"].value`, Type: metav1.CauseTypeTypeInvalid, Message: "expected string"},
		{Field: "spec.z", Type: metav1.CauseTypeFieldValueInvalid, Message: "field not declared in schema"},
	}
	if diff := cmp.Diff(want, redactorFor(nil).Describe(workload.OperationCreate, err).Causes); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestManyCausesAreCountedAndStable(t *testing.T) {
	var errs []*field.Error
	for i := range 100 {
		errs = append(errs, field.Required(specPath.Child(fmt.Sprintf("f%02d", i)), ""))
	}
	got := redactorFor(nil).Describe(workload.OperationCreate, invalidError(errs...))
	if len(got.Causes) != 16 || !strings.HasSuffix(got.Message, "spec.f15: Required value; and 84 more") {
		t.Errorf("got %+v", got)
	}
	slices.Reverse(errs)
	if diff := cmp.Diff(got, redactorFor(nil).Describe(workload.OperationCreate, invalidError(errs...))); diff != "" {
		t.Errorf("the order of causes matters:\n%s", diff)
	}
}

func TestLongDenialKeepsBothEnds(t *testing.T) {
	const beginning = `admission webhook "w.example.com" denied the request: first `
	got := redactorFor(nil).Describe(workload.OperationCreate, statusError(400, beginning+strings.Repeat("é filler ", 10<<10)+"last"))
	checkBounds(t, got)
	if !strings.HasPrefix(got.Message, beginning) || !strings.HasSuffix(got.Message, " last") || got.Refuser != "w.example.com" {
		t.Errorf("got %+v", got)
	}
}

func TestShortSecretValuesSpareOurWords(t *testing.T) {
	redactor := redactorFor(secretHolding("x", []any{"the", "a"}))
	got := redactor.Describe(workload.OperationCreate, statusError(400, `admission webhook "w" denied the request: weak: the`))
	if want := `admission webhook "w" denied the request: weak: [redacted]`; got.Message != want {
		t.Errorf("got %q, want %q", got.Message, want)
	}
}
