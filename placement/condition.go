package placement

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// condition is a metav1.Condition without its type and time. Only Warning's message holds
// a count, so a change of counts alone changes no other condition.
type condition struct {
	status          metav1.ConditionStatus
	reason, message string
}

func conditionTrue(message string) condition {
	return condition{metav1.ConditionTrue, scheduling.ReasonAsExpected, message}
}

func conditionFalse(reason, message string) condition {
	return condition{metav1.ConditionFalse, reason, message}
}

func conditionUnknown(reason, message string) condition {
	return condition{metav1.ConditionUnknown, reason, message}
}

// noProblem is for the conditions that are True when something is.
var noProblem = conditionFalse(scheduling.ReasonAsExpected, "")

func (v condition) isTrue() bool { return v.status == metav1.ConditionTrue }

func (v condition) as(status metav1.ConditionStatus) condition {
	v.status = status
	return v
}

func storedCondition(conditions []metav1.Condition, conditionType string) condition {
	c := meta.FindStatusCondition(conditions, conditionType)
	if c == nil {
		return condition{}
	}
	return condition{c.Status, c.Reason, c.Message}
}

// conditionList builds conditions in order, keeping the transition times of the stored ones.
type conditionList struct {
	stored     []metav1.Condition
	generation int64
	now        time.Time
	built      []metav1.Condition
}

func (l *conditionList) add(conditionType string, v condition) {
	since := metav1.NewTime(l.now).Rfc3339Copy()
	if old := meta.FindStatusCondition(l.stored, conditionType); old != nil && old.Status == v.status {
		since = old.LastTransitionTime
	}
	l.built = append(l.built, metav1.Condition{
		Type:               conditionType,
		Status:             v.status,
		Reason:             v.reason,
		Message:            clip(v.message, workload.MaxMessageBytes),
		ObservedGeneration: l.generation,
		LastTransitionTime: since,
	})
}
