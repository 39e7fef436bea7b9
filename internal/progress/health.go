package progress

import (
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Health is how a copy runs.
type Health uint8

// The values of Health. Each after Running is worse than the one before.
const (
	NotApplied Health = iota
	Running
	Progressing
	Degraded
)

// HealthOf reads a record's health. A syncer need not report any: what it has synced is then running.
func HealthOf(state workload.State, health *workload.Health) Health {
	switch {
	case health == nil && state != workload.StateSynced:
		return NotApplied
	case health == nil, health.Status == workload.HealthCurrent:
		return Running
	case health.Degraded():
		return Degraded
	}
	return Progressing
}

// HealthCause names why a copy is Degraded.
func HealthCause(health *workload.Health) string {
	if health.Reason == "" || health.Reason == workload.HealthReasonFinished {
		return string(workload.HealthFailed)
	}
	return string(health.Reason)
}

// Trails reports whether one stage comes before another. An absent or unknown stage comes first.
func Trails(a, b workload.Stage) bool {
	order := []workload.Stage{workload.StageAccepted, workload.StageObserved, workload.StageReady}
	return slices.Index(order, a) < slices.Index(order, b)
}
