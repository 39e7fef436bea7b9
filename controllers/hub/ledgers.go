package hub

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/placement"
)

// workspace is what the hub keeps for one workspace.
type workspace struct {
	mu     sync.Mutex
	ledger placement.Ledger
	// dropped is true once the shard has forgotten this value.
	dropped bool

	// The rest belongs to the one worker that has the workspace.
	pacers map[types.UID]*placement.Pacer
	// asked holds when a request was last made whose effect a mirror has yet to show.
	asked           map[request]time.Time
	bindRefusals    map[types.UID]string
	incompleteSince time.Time
	deleted         bool
	// deletedNamespaces are those that kcp has said are gone, and of which something is left.
	deletedNamespaces []string
}

// change applies a change to a workspace's ledger, and wakes the workspace.
func (s *shard) change(name logicalcluster.Name, change func(*placement.Ledger)) {
	for applied := false; !applied; {
		s.mu.Lock()
		w := s.workspaces[name]
		if w == nil {
			w = &workspace{pacers: map[types.UID]*placement.Pacer{}, asked: map[request]time.Time{}, bindRefusals: map[types.UID]string{}}
			s.workspaces[name] = w
		}
		s.mu.Unlock()

		w.mu.Lock()
		if applied = !w.dropped; applied {
			change(&w.ledger)
		}
		w.mu.Unlock()
	}
	s.wake(name)
}

func (s *shard) workspace(name logicalcluster.Name) *workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.workspaces[name]
}

func (s *shard) workspaceNames() []logicalcluster.Name {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.workspaces))
}

// dropIfEmpty forgets a workspace of which nothing is left.
func (s *shard) dropIfEmpty(name logicalcluster.Name, w *workspace) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ledger.Empty() && s.placements.Count(name, "") == 0 && s.bindings.Count(name, "") == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.dropped = true
		delete(s.workspaces, name)
	}
}
