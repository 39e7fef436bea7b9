package hub

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// requestInterval is how long a request's effect may take to show in a mirror before it is made again.
const requestInterval = time.Second

// workspaceState is what the hub keeps for one workspace. All but pending belongs to
// the one worker that has the workspace, so no watch waits while that plans.
type workspaceState struct {
	// pending holds the changes that watches have made and the ledger lacks. workspaceStates.mu guards it.
	pending []func(*placement.Ledger)

	ledger placement.Ledger
	pacers map[types.UID]*placement.Pacer
	// requested holds when each recent request was made.
	requested map[request]time.Time
	// bindRefusals holds, by target, what the workspace has against its binding.
	bindRefusals    map[types.UID]string
	recordChecks    map[placedTarget]*recordCheck
	incompleteSince time.Time
	deleted         bool
	// deletedNamespaces are those that kcp has said are gone, and of which something is left.
	deletedNamespaces []string
	// volumes is nil until the workspace's volume index has been read.
	volumes *provider.VolumeIndex
}

// request is something that the hub asks of kcp, and then sees done in a mirror.
type request struct {
	what string
	uid  types.UID
}

// mayRequest reports whether to make a request now. One just made is not made again
// for each event that arrives before its effect does.
func (s *workspaceState) mayRequest(r request) bool {
	_, recent := s.requested[r]
	if !recent {
		s.requested[r] = time.Now()
	}
	return !recent
}

// expire forgets old requests, and the pacers of Placements that are gone.
func (s *workspaceState) expire(placements []*scheduling.Placement, now time.Time) {
	maps.DeleteFunc(s.requested, func(_ request, at time.Time) bool { return now.Sub(at) >= requestInterval })
	maps.DeleteFunc(s.pacers, func(uid types.UID, _ *placement.Pacer) bool {
		return !slices.ContainsFunc(placements, func(p *scheduling.Placement) bool { return p.UID == uid })
	})
}

// workspaceStates holds the states of one shard's workspaces.
type workspaceStates struct {
	enqueue func(logicalcluster.Name)

	mu     sync.Mutex
	byName map[logicalcluster.Name]*workspaceState
}

// changed queues a workspace, and any changes to its ledger.
func (w *workspaceStates) changed(name logicalcluster.Name, changes ...func(*placement.Ledger)) {
	w.mu.Lock()
	state := w.byName[name]
	if state == nil {
		state = &workspaceState{
			pacers: map[types.UID]*placement.Pacer{}, requested: map[request]time.Time{},
			bindRefusals: map[types.UID]string{}, recordChecks: map[placedTarget]*recordCheck{},
		}
		w.byName[name] = state
	}
	state.pending = append(state.pending, changes...)
	w.mu.Unlock()
	w.enqueue(name)
}

// updateLedger applies the pending changes. Only the workspace's worker may call it.
func (w *workspaceStates) updateLedger(state *workspaceState) {
	w.mu.Lock()
	changes := state.pending
	state.pending = nil
	w.mu.Unlock()
	for _, change := range changes {
		change(&state.ledger)
	}
}

func (w *workspaceStates) get(name logicalcluster.Name) *workspaceState {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byName[name]
}

func (w *workspaceStates) names() []logicalcluster.Name {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.byName))
}

// deleteIfEmpty forgets a workspace of which nothing is left. Only its worker may call it.
func (s *shard) deleteIfEmpty(name logicalcluster.Name, state *workspaceState) {
	s.workspaces.updateLedger(state)
	s.workspaces.mu.Lock()
	defer s.workspaces.mu.Unlock()
	if len(state.pending) == 0 && state.ledger.Empty() && s.placements.Count(name, "") == 0 && s.bindings.Count(name, "") == 0 {
		delete(s.workspaces.byName, name)
	}
}
