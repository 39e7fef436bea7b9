package progress

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Synced is the Synced condition of a target whose records are trusted.
func Synced(counts workload.Counts) metav1.ConditionStatus {
	switch {
	case counts.Failed > 0:
		return metav1.ConditionFalse
	case counts.Pending > 0:
		return metav1.ConditionUnknown
	}
	return metav1.ConditionTrue
}

// Stage is a step on the way to Ready.
type Stage int

// The stages.
const (
	Scheduling Stage = iota
	Selecting
	Syncing
)

// Ready is a Placement's Ready condition, and the stage that decides it.
func Ready(scheduled, synced metav1.ConditionStatus, selectsNamespace bool) (metav1.ConditionStatus, Stage) {
	switch {
	case scheduled != metav1.ConditionFalse && synced == metav1.ConditionFalse:
		return synced, Syncing
	case scheduled != metav1.ConditionTrue:
		return scheduled, Scheduling
	case !selectsNamespace:
		return metav1.ConditionFalse, Selecting
	}
	return synced, Syncing
}
