package hub

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// liveness holds when each target was last heard, by the hub's own clock. A
// heartbeat's time only has to change: the syncer's clock may be wrong.
type liveness struct {
	mu    sync.Mutex
	heard map[types.UID]time.Time
}

// observe takes a change of a SyncTarget. live is false for one that a list has
// found, which may have happened at any time.
func (l *liveness) observe(before, after *workload.SyncTarget, live bool, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.heard == nil {
		l.heard = map[types.UID]time.Time{}
	}
	if before != nil && (after == nil || after.UID != before.UID) {
		delete(l.heard, before.UID)
	}
	if live && before != nil && after != nil && !after.Status.LastSyncerHeartbeatTime.Equal(before.Status.LastSyncerHeartbeatTime) {
		l.heard[after.UID] = now
	}
}

// lastHeard is zero if the hub has not heard the target since it started.
func (l *liveness) lastHeard(target types.UID) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.heard[target]
}

// aliveUntil returns when a target counts as silent. One that is stored as alive
// also gets a full grace period from when the hub began to listen; one that is
// not needs a heartbeat.
func aliveUntil(storedAlive bool, lastHeard, listeningSince time.Time, grace time.Duration) time.Time {
	if storedAlive {
		lastHeard = later(lastHeard, listeningSince)
	}
	return lastHeard.Add(grace)
}
