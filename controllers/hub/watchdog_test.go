package hub

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func TestSetPlacementUnknownTakesBackOnlyWhatIsGreen(t *testing.T) {
	now := time.Unix(1e9, 0)
	is := func(conditionType string, status metav1.ConditionStatus) metav1.Condition {
		if status == metav1.ConditionUnknown {
			return metav1.Condition{Type: conditionType, Status: status, Reason: viewIncomplete.Reason, Message: viewIncomplete.Message, LastTransitionTime: metav1.NewTime(now)}
		}
		return metav1.Condition{Type: conditionType, Status: status}
	}
	statusWith := func(green metav1.ConditionStatus) *scheduling.PlacementStatus {
		return &scheduling.PlacementStatus{
			Conditions: []metav1.Condition{
				is(scheduling.ConditionReady, green), is(scheduling.ConditionScheduled, metav1.ConditionTrue), is(scheduling.ConditionHealthy, metav1.ConditionFalse),
			},
			Targets: []scheduling.TargetStatus{{Role: scheduling.RoleActive, Conditions: []metav1.Condition{is(scheduling.ConditionSynced, green)}}},
		}
	}
	status := statusWith(metav1.ConditionTrue)
	first, second := setPlacementUnknown(status, now), setPlacementUnknown(status, now.Add(time.Hour))
	if diff := cmp.Diff(statusWith(metav1.ConditionUnknown), status); diff != "" || !first || second {
		t.Errorf("changed: %t, then %t; status (-want +got):\n%s", first, second, diff)
	}
}

func TestSetPlacementUnknownPutsReadyBeforeAWarning(t *testing.T) {
	warning := metav1.Condition{Type: scheduling.ConditionWarning, Status: metav1.ConditionTrue}
	status := &scheduling.PlacementStatus{Conditions: []metav1.Condition{warning, {Type: scheduling.ConditionReady, Status: metav1.ConditionTrue}}}
	setPlacementUnknown(status, time.Unix(1e9, 0))
	if diff := cmp.Diff([]any{viewIncomplete.Message, warning}, []any{status.Conditions[0].Message, status.Conditions[1]}); diff != "" {
		t.Error(diff)
	}
}
