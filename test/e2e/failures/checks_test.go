package failures_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func is(conditionType, reason string, says ...string) h.PlacementCheck {
	return h.Condition(conditionType, metav1.ConditionTrue, reason, says...)
}

func isNot(conditionType, reason string, says ...string) h.PlacementCheck {
	return h.Condition(conditionType, metav1.ConditionFalse, reason, says...)
}

func fieldsOf(record *workload.RecordStatus) (fields []string) {
	for _, cause := range record.Error.Causes {
		fields = append(fields, cause.Field)
	}
	return fields
}

// held checks that a record shows an error that does not count yet.
func held(reason workload.Reason, says ...string) h.RecordCheck {
	return func(record *workload.RecordStatus) error {
		if record.State != workload.StatePending || record.Error == nil || record.Error.Reason != reason {
			return fmt.Errorf("want it Pending, with the error %s", reason)
		}
		return h.Says(record.Error.Message, says...)
	}
}

// readsAs checks what kstatus, and so Flux or kpt, makes of a Placement.
func readsAs(want kstatus.Status) h.PlacementCheck {
	return func(p *scheduling.Placement) error {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p)
		if err != nil {
			return err
		}
		result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
		if err == nil && result.Status != want {
			return fmt.Errorf("kstatus reads %s, want %s", result.Status, want)
		}
		return err
	}
}

// syncedCondition checks the reason of an object's own condition Synced=False. An empty reason asks for none.
func syncedCondition(reason string, says ...string) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		parsed, err := kstatus.GetObjectWithConditions(object.Object)
		if err != nil {
			return err
		}
		var got kstatus.BasicCondition
		for _, condition := range parsed.Status.Conditions {
			if condition.Type == "Synced" {
				got = condition
			}
		}
		if got.Reason != reason || reason != "" && got.Status != corev1.ConditionFalse {
			return fmt.Errorf("its condition Synced is %+v, want the reason %q", got, reason)
		}
		return h.Says(got.Message, says...)
	}
}

// awaitEvents waits until an object's Events are exactly these, each written as "Warning Invalid".
func awaitEvents(tenant *h.Tenant, object h.Object, want ...string) {
	tenant.T.Helper()
	h.Eventually(tenant.T, "the Events of "+object.String(), func(ctx context.Context) error {
		var events corev1.EventList
		if err := tenant.Client.List(ctx, &events, client.InNamespace(object.Namespace)); err != nil {
			return err
		}
		var got []string
		for _, event := range events.Items {
			if event.InvolvedObject.Kind == object.Kind && event.InvolvedObject.Name == object.Name {
				got = append(got, event.Type+" "+event.Reason)
			}
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("they are %q, want %q", got, want)
		}
		return nil
	})
}

// watchRecord returns a function that waits for the record of an object to have
// been in a state, and lists each state that it has been in up to then.
func watchRecord(tenant *h.Tenant, object h.Object) (until func(workload.State) []workload.RecordStatus) {
	t := tenant.T
	t.Helper()
	var list workload.SyncRecordList
	h.Check(t, tenant.Client.List(t.Context(), &list))
	ctx, cancel := context.WithTimeout(t.Context(), h.Patience)
	t.Cleanup(cancel)
	w, err := tenant.Client.Watch(ctx, &list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})
	h.Check(t, err)
	return func(state workload.State) (seen []workload.RecordStatus) {
		t.Helper()
		defer w.Stop()
		for event := range w.ResultChan() {
			if record, ok := event.Object.(*workload.SyncRecord); ok && record.Spec.Object.Name == object.Name {
				if seen = append(seen, record.Status); record.Status.State == state {
					return seen
				}
			}
		}
		t.Fatalf("the record of %s never became %s: %+v", object, state, seen)
		return nil
	}
}
