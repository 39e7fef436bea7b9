package provider

import (
	"k8s.io/apimachinery/pkg/api/meta"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/placement"
)

// ReasonCutOff is that of SyncerReady while a syncer sends heartbeats, but cannot read all that is placed on its target.
const ReasonCutOff = "WorkspacesUnreachable"

// IsCutOff reports whether the hub has given a target that verdict.
func IsCutOff(target *workload.SyncTarget) bool {
	verdict := meta.FindStatusCondition(target.Status.Conditions, workload.SyncerReady)
	return verdict != nil && verdict.Reason == ReasonCutOff
}

// IsAlive reports whether the hub has found a target's heartbeats healthy. The stored
// condition counts, not the hub's memory, so a restart cannot turn Unknown into True.
func IsAlive(target *workload.SyncTarget) bool {
	return meta.IsStatusConditionTrue(target.Status.Conditions, workload.HeartbeatHealthy)
}

// ForScheduling returns what the hub, and a preview of its moves, read of a stored target.
func ForScheduling(target *workload.SyncTarget) placement.Target {
	return placement.Target{
		Name: target.Name, UID: target.UID, Unschedulable: target.Spec.Unschedulable, Paused: target.Spec.Paused,
		Reachable: IsAlive(target), LeaveAt: selection.LeaveAt(target),
	}
}
