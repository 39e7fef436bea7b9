package copies

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Status is the status of an object of any kind.
type Status map[string]any

const syncedCondition = "Synced"

// StatusOf returns an object's status, not a copy of it, or nil.
func StatusOf(object *unstructured.Unstructured) Status {
	status, _ := object.Object["status"].(map[string]any)
	return status
}

// TrueCondition returns the message of the first condition of these types that is True.
func TrueCondition[T ~string](s Status, types ...T) (message string, found bool) {
	for _, condition := range asObjects(s["conditions"]) {
		if conditionType, _ := condition["type"].(string); slices.Contains(types, T(conditionType)) && condition["status"] == "True" {
			message, _ = condition["message"].(string)
			return message, true
		}
	}
	return "", false
}

// ToWorkspace returns a copy's status, which it may change, in the terms of its
// source. generation is the copy's, and redact makes a whole status safe.
func (s Status) ToWorkspace(stamp Stamp, generation int64, redact func(map[string]any) map[string]any) Status {
	for _, holder := range append(asObjects(s["conditions"]), s) {
		observed, found := holder["observedGeneration"].(int64)
		switch {
		case !found:
		case observed >= generation:
			holder["observedGeneration"] = stamp.Generation
		default:
			// The cluster's controller has not yet seen what was last applied.
			holder["observedGeneration"] = max(stamp.Generation-1, 0)
		}
	}
	return redact(s)
}

// ClearFailed removes the condition Synced.
func (s Status) ClearFailed() {
	if conditions, found := s["conditions"].([]any); found {
		s["conditions"] = slices.DeleteFunc(conditions, func(element any) bool {
			condition, _ := element.(map[string]any)
			return condition["type"] == syncedCondition
		})
	}
}

// FailedWith reports whether the condition Synced shows a failure of this reason.
func (s Status) FailedWith(reason workload.Reason) bool {
	return slices.ContainsFunc(asObjects(s["conditions"]), func(condition map[string]any) bool {
		return condition["type"] == syncedCondition && condition["reason"] == string(reason)
	})
}

// MarkFailed adds the condition Synced=False.
func (s Status) MarkFailed(target string, failure *workload.SyncError) {
	s.ClearFailed()
	conditions, _ := s["conditions"].([]any)
	s["conditions"] = append(conditions, map[string]any{
		"type":               syncedCondition,
		"status":             string(metav1.ConditionFalse),
		"reason":             string(failure.Reason),
		"message":            Explain(target, failure),
		"lastTransitionTime": failure.Since.UTC().Format(time.RFC3339),
	})
}

// Explain words a failure for an Event or a condition of the object itself.
func Explain(target string, failure *workload.SyncError) string {
	head := string(failure.Operation) + " failed on " + target
	if failure.Operation == workload.OperationUpdate {
		head += ", which still runs an older revision"
	}
	text := head + ": " + failure.Message
	if len(text) > workload.MaxMessageBytes {
		return failure.Message
	}
	return text
}
