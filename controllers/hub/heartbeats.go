package hub

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

// heartbeats judges targets' silence by the hub's own clock. A heartbeat's time
// only has to change: the syncer's clock may be wrong.
type heartbeats struct {
	options Options
	started time.Time

	mu    sync.Mutex
	heard map[types.UID]time.Time
}

func newHeartbeats(options Options, now time.Time) *heartbeats {
	return &heartbeats{options: options, started: now, heard: map[types.UID]time.Time{}}
}

// observe takes a change of a SyncTarget. live is false for one that a list has
// found, which may have happened at any time.
func (h *heartbeats) observe(before, after *workload.SyncTarget, live bool, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if before != nil && (after == nil || after.UID != before.UID) {
		delete(h.heard, before.UID)
	}
	if live && before != nil && after != nil && !after.Status.LastSyncerHeartbeatTime.Equal(before.Status.LastSyncerHeartbeatTime) {
		h.heard[after.UID] = now
	}
}

// lastHeard is zero if the hub has not heard the target since it started.
func (h *heartbeats) lastHeard(target types.UID) time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard[target]
}

// aliveUntil returns when a target counts as silent. One that is stored as alive
// also gets a full grace period from when the hub began to listen; one that is
// not needs a heartbeat.
func (h *heartbeats) aliveUntil(stored *workload.SyncTarget, listeningSince time.Time) time.Time {
	last := h.lastHeard(stored.UID)
	if provider.IsAlive(stored) {
		last = later(last, listeningSince)
	}
	return last.Add(h.options.GracePeriod)
}

// silenceBegan returns when a target that was once heard from, and is stored as silent, fell silent.
func (h *heartbeats) silenceBegan(stored *workload.SyncTarget) (at time.Time, silent bool) {
	healthy := meta.FindStatusCondition(stored.Status.Conditions, workload.HeartbeatHealthy)
	if healthy == nil || healthy.Status == metav1.ConditionTrue || stored.Status.LastSyncerHeartbeatTime == nil {
		return time.Time{}, false
	}
	return healthy.LastTransitionTime.Add(-h.options.GracePeriod), true
}

// failoverAt returns when a silent target's Placements move. After its own restart
// the hub first gives the syncer time to be heard.
func (h *heartbeats) failoverAt(silenceBegan time.Time) (at time.Time, enabled bool) {
	return later(silenceBegan.Add(h.options.FailoverAfter), h.started.Add(h.options.GracePeriod)), h.options.FailoverAfter > 0
}

// untilUnknown returns how long until a target's records are set to Unknown, if it is silent.
func (h *heartbeats) untilUnknown(stored *workload.SyncTarget, now time.Time) (wait time.Duration, silent bool) {
	began, silent := h.silenceBegan(stored)
	if !silent || now.Sub(h.lastHeard(stored.UID)) < h.options.GracePeriod {
		return 0, false
	}
	return max(began.Add(h.options.UnknownAfter).Sub(now), 0), true
}

func later(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
