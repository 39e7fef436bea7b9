package syncer

import (
	"maps"
	"slices"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
)

type phase int

const (
	// hidden means that the syncer cannot tell what should become of the namespace. Nothing is touched.
	hidden phase = iota
	// placed means that its objects belong on the cluster.
	placed
	// unplaced means that there is evidence that they do not. Copies go, and volumes stay.
	unplaced
	// gone means that there is evidence that it is deleted. Its copy goes with all in it.
	gone
	// absent means that it is not placed and has no copy. Only records can be left.
	absent
)

// standing is what a namespace's task has found out, for its objects' tasks. They
// are woken whenever it changes.
type standing struct {
	phase phase
	// retained is true when only its volumes keep an unplaced namespace on the cluster.
	retained bool

	active, writesStatus bool
	retryToken           string
	// ready is true when the namespace and its guardrails are on the cluster.
	// Otherwise trouble, if set, is why not.
	ready   bool
	trouble trouble

	binding *kcp.Binding
	epoch   int64
}

type trouble struct {
	reason  workload.Reason
	message string
}

// standings holds the standing of each namespace that is placed, or has a copy or records.
type standings struct {
	mu  sync.RWMutex
	all map[logicalcluster.Name]map[string]standing
}

func (s *standings) get(origin copies.Origin) standing {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.all[origin.Workspace][origin.Namespace]
}

func (s *standings) set(origin copies.Origin, next standing) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all == nil {
		s.all = map[logicalcluster.Name]map[string]standing{}
	}
	if s.all[origin.Workspace] == nil {
		s.all[origin.Workspace] = map[string]standing{}
	}
	changed = s.all[origin.Workspace][origin.Namespace] != next
	s.all[origin.Workspace][origin.Namespace] = next
	return changed
}

func (s *standings) forget(origin copies.Origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.all[origin.Workspace], origin.Namespace)
	if len(s.all[origin.Workspace]) == 0 {
		delete(s.all, origin.Workspace)
	}
}

func (s *standings) workspaces() []logicalcluster.Name {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.all))
}

func (s *standings) namespaces(workspace logicalcluster.Name) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.all[workspace]))
}
