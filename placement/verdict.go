package placement

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// verdict is a condition without its type and time. Its message holds no count,
// so a change of counts alone changes no condition.
type verdict struct {
	status          metav1.ConditionStatus
	reason, message string
}

func yes(message string) verdict {
	return verdict{metav1.ConditionTrue, scheduling.ReasonAsExpected, message}
}

func no(reason, message string) verdict { return verdict{metav1.ConditionFalse, reason, message} }

func unknown(reason, message string) verdict {
	return verdict{metav1.ConditionUnknown, reason, message}
}

// nothingAmiss is for the conditions that are True when something is.
var nothingAmiss = no(scheduling.ReasonAsExpected, "")

func (v verdict) holds() bool { return v.status == metav1.ConditionTrue }

func (v verdict) as(status metav1.ConditionStatus) verdict {
	v.status = status
	return v
}

func storedVerdict(conditions []metav1.Condition, conditionType string) (verdict, bool) {
	c := meta.FindStatusCondition(conditions, conditionType)
	if c == nil {
		return verdict{}, false
	}
	return verdict{c.Status, c.Reason, c.Message}, true
}

// conditionList builds conditions in order, keeping the transition times of the stored ones.
type conditionList struct {
	stored     []metav1.Condition
	generation int64
	now        time.Time
	built      []metav1.Condition
}

func (l *conditionList) add(conditionType string, v verdict) {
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
