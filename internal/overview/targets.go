package overview

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

// The reasons that no condition has, since they are about the hub that writes conditions.
const (
	reasonUnanswered       = "Unanswered"
	reasonHeartbeatOverdue = "HeartbeatOverdue"
)

// overdueAfter leaves room for the hub's default grace period, and for clocks that differ.
const overdueAfter = 2 * time.Minute

func targetProblems(target *workload.SyncTarget, now time.Time) (problems []Problem) {
	add := func(reason, message string, since time.Time) {
		problems = append(problems, Problem{
			Cause:  Cause{Actor: workload.ActorOperator, Reason: reason, Target: target.Name},
			Object: workload.ObjectReference{Group: workload.GroupVersion.Group, Kind: "SyncTarget", Name: target.Name},
			State:  NotReady, Message: message, Since: since,
		})
	}
	ready, heard := meta.FindStatusCondition(target.Status.Conditions, workload.SyncTargetReady), target.Status.LastSyncerHeartbeatTime
	switch {
	case ready == nil:
		add(reasonUnanswered, "The hub has not judged it: check that the hub is running", target.CreationTimestamp.Time)
	case ready.Reason == scheduling.ReasonTargetSilent && target.Status.SilentSince != nil:
		add(ready.Reason, ready.Message, target.Status.SilentSince.Time)
	case ready.Status != metav1.ConditionTrue:
		add(ready.Reason, ready.Message, ready.LastTransitionTime.Time)
	}
	if provider.IsAlive(target) && heard != nil && now.Sub(heard.Time) > overdueAfter {
		add(reasonHeartbeatOverdue, "Its last heartbeat is old, and the hub has not found it silent: check the syncer, the hub and their clocks", heard.Time)
	}
	if target.Spec.Paused {
		add(scheduling.ReasonTargetPaused, "Nothing changes on its cluster until spec.paused is unset", time.Time{})
	}
	return problems
}
