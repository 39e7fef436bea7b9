package syncer

import (
	"maps"
	"slices"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/kcp"
)

// states holds what reconcilers keep between one look and the next, by workspace. The zero states is empty.
type states[V any] struct {
	mu  sync.RWMutex
	all map[logicalcluster.Name]map[key]V
}

func (s *states[V]) get(k key) V {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.all[k.workspace][k]
}

// set stores a state if keep is true, and otherwise removes it.
func (s *states[V]) set(k key, state V, keep bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !keep {
		if delete(s.all[k.workspace], k); len(s.all[k.workspace]) == 0 {
			delete(s.all, k.workspace)
		}
		return
	}
	if s.all == nil {
		s.all = map[logicalcluster.Name]map[key]V{}
	}
	if s.all[k.workspace] == nil {
		s.all[k.workspace] = map[key]V{}
	}
	s.all[k.workspace][k] = state
}

func (s *states[V]) workspaces() []logicalcluster.Name {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.all))
}

func (s *states[V]) keys(workspace logicalcluster.Name) []key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.all[workspace]))
}

// where returns the states that match, of one workspace or, for no name, of all.
func (s *states[V]) where(workspace logicalcluster.Name, matches func(V) bool) map[key]V {
	s.mu.RLock()
	defer s.mu.RUnlock()
	searched, found := s.all, map[key]V{}
	if workspace != "" {
		searched = map[logicalcluster.Name]map[key]V{workspace: s.all[workspace]}
	}
	for _, states := range searched {
		for k, state := range states {
			if matches(state) {
				found[k] = state
			}
		}
	}
	return found
}

// namespaceState is kept for each namespace that is placed, or has a copy or
// records. Its objects are enqueued whenever any of it changes.
type namespaceState struct {
	decide.NamespaceState
	// clusterNamespace is the name of which all this holds. unmarked is true if only a live read has shown that to be its own.
	clusterNamespace string
	unmarked         bool
	binding          *kcp.Binding
	epoch            int64
	// foreignChanges counts those of the Secrets that others have made in the namespace.
	foreignChanges int64
}
