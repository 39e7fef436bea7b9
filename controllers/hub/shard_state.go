package hub

import (
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

// isCurrent reports whether the mirrors that every workspace needs, besides that of Placements, are up to date.
func (s *shard) isCurrent() bool {
	return s.bindings.State().Current && s.namespaces.State().Current && s.records.State().Current && s.namespaceRecords.State().Current
}

// isLoaded reports whether what a mirror lacks did not exist when it was last current.
func (s *shard) isLoaded(resource schema.GroupResource, state mirror.State) bool {
	return state.Listed || !s.fails(resource, state)
}

func (s *shard) allLoaded() bool {
	for resource, state := range s.states() {
		if !s.isLoaded(resource, state) {
			return false
		}
	}
	return true
}

func (s *shard) states() map[schema.GroupResource]mirror.State {
	states := map[schema.GroupResource]mirror.State{
		provider.APIBindings:        s.bindings.State(),
		provider.Placements:         s.placements.State(),
		provider.Namespaces:         s.namespaces.State(),
		provider.SyncRecords:        s.records.State(),
		provider.ClusterSyncRecords: s.namespaceRecords.State(),
	}
	for kind, objects := range s.objects.All() {
		states[kind.resource.GroupResource()] = objects.State()
	}
	return states
}

func (s *shard) fails(resource schema.GroupResource, state mirror.State) bool {
	return watchFails(state, func() bool {
		if resource.Group == provider.APIBindings.Group || resource == provider.Namespaces || !s.bindings.State().Current ||
			slices.ContainsFunc(provider.NativeKinds(), func(kind provider.Kind) bool { return kind.GroupResource() == resource }) {
			return true // kcp's own resources are always served.
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(s.bindings.All())), func(binding *kcp.Binding) bool {
			return binding.ExportCluster == s.home && !binding.Deleting && slices.Contains(binding.Resources, resource)
		})
	})
}

// watchFails judges one watch. kcp serves an export's resource on a shard only once
// a workspace there has bound it, so until then a 404 is no failure.
func watchFails(state mirror.State, isBound func() bool) bool {
	return !state.Current && (!apierrors.IsNotFound(state.Err) || isBound())
}
