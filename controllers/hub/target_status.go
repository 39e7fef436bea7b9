package hub

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// The reasons of a SyncTarget's conditions.
const (
	reasonNotJoined   = "NotJoined"
	reasonNoHeartbeat = "NoHeartbeat"
)

// contact is what the hub makes of a target's heartbeats.
type contact struct {
	alive bool
	// cutOff is true if they say that the syncer cannot read all that is placed on it.
	cutOff bool
}

// targetStatus returns a SyncTarget's next status. A nil usage leaves its numbers as they are.
func targetStatus(stored *workload.SyncTarget, t *target, heard contact, usage *targetUsage, now time.Time) workload.SyncTargetStatus {
	status := *stored.Status.DeepCopy()
	fine := metav1.Condition{Status: metav1.ConditionTrue, Reason: scheduling.ReasonAsExpected}
	syncer, heartbeat := fine, fine
	status.SilentSince = nil
	switch {
	case status.LastSyncerHeartbeatTime == nil:
		heartbeat = metav1.Condition{Status: metav1.ConditionFalse, Reason: reasonNoHeartbeat, Message: "Its syncer has not reported yet"}
		syncer = heartbeat
	case !heard.alive:
		status.SilentSince = status.LastSyncerHeartbeatTime
		heartbeat = metav1.Condition{Status: metav1.ConditionFalse, Reason: scheduling.ReasonTargetSilent,
			Message: "Silent since " + status.SilentSince.UTC().Format(time.RFC3339) + ": its syncer is down, or cannot reach its cluster or kcp"}
	case heard.cutOff:
		syncer = metav1.Condition{Status: metav1.ConditionFalse, Reason: provider.ReasonCutOff,
			Message: "Its syncer cannot read some workspaces from kcp: see status.unreachableShards and status.unseenWorkspaces"}
	}
	if t.permissionClaims == nil {
		syncer = metav1.Condition{Status: metav1.ConditionFalse, Reason: reasonNotJoined, Message: "Run landfall join " + stored.Name}
	}
	ready := syncer
	if ready.Status == metav1.ConditionTrue {
		ready = heartbeat
	}
	ready.Type, syncer.Type, heartbeat.Type = workload.SyncTargetReady, workload.SyncerReady, workload.HeartbeatHealthy
	for _, condition := range []metav1.Condition{ready, syncer, heartbeat} {
		condition.ObservedGeneration, condition.LastTransitionTime = stored.Generation, metav1.NewTime(now).Rfc3339Copy()
		meta.SetStatusCondition(&status.Conditions, condition)
	}

	if usage != nil {
		status.Placements, status.Counts, status.ErrorsByReason = &usage.placements, &usage.counts, placement.CountReasons(usage.errors)
		status.UnhealthyObjects = &usage.unhealthy
	}
	status.Message = targetMessage(stored, ready, status.ErrorsByReason, now)
	return status
}

func targetMessage(stored *workload.SyncTarget, ready metav1.Condition, errors []workload.ReasonCount, now time.Time) string {
	var parts []string
	if ready.Message != "" {
		parts = append(parts, ready.Message)
	}
	switch evictAfter := stored.Spec.EvictAfter; {
	case stored.Spec.Paused:
		parts = append(parts, "Paused")
	case stored.DeletionTimestamp != nil:
		parts = append(parts, "Deleted once its Placements have left")
	case evictAfter != nil && !now.Before(evictAfter.Time):
		parts = append(parts, "Evicting")
	case stored.Spec.Unschedulable:
		parts = append(parts, "Unschedulable")
	}
	const shown = 4
	var counts []string
	for _, count := range errors[:min(len(errors), shown)] {
		counts = append(counts, fmt.Sprintf("%d %s", count.Count, count.Reason))
	}
	if len(errors) > shown {
		counts = append(counts, "...")
	}
	if len(counts) > 0 {
		parts = append(parts, strings.Join(counts, ", "))
	}
	return strings.Join(parts, "; ")
}
