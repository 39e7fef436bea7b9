package hub

import (
	"context"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/shards"
)

var followedExports = []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport}

// topology is which shards and kinds there are.
type topology struct {
	shards   []string
	imported []provider.Kind
	// complete is false until every export has been read.
	complete bool
}

// followTopology starts and stops mirrors as shards and kinds come and go.
func (h *hub) followTopology(ctx context.Context) {
	h.follower.Run(ctx)
	h.adopt(ctx, shards.Topology{}, &topology{})
}

func (h *hub) topologyChanged(ctx context.Context, found shards.Topology) {
	imported, err := provider.ImportedKinds(found.Exports[provider.WorkloadExport].Annotations)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the workload kinds; run landfall join again")
	}
	next := &topology{shards: found.Names, imported: imported, complete: err == nil && len(found.Exports) == len(followedExports)}
	// The provider workspace itself is on some shard, so an empty list is never true.
	if len(next.shards) > 0 && !reflect.DeepEqual(next, h.topology.Load()) {
		h.adopt(ctx, found, next)
	}
}

func (h *hub) adopt(ctx context.Context, found shards.Topology, next *topology) {
	h.locations.Set(ctx, found.Names, func(name string) *locationShard {
		return h.newLocationShard(name, found.Client(name, provider.OperatorExport))
	})
	for _, stopped := range h.shards.Set(ctx, found.Names, func(name string) *shard {
		return h.newShard(name, found.Client(name, provider.PlacementExport), found.Client(name, provider.WorkloadExport))
	}) {
		stopped.objects.Stop()
		for _, workspace := range stopped.workspaceNames() {
			h.queue.Add(workspace)
		}
	}
	for _, shard := range h.shards.All() {
		shard.followKinds(ctx, next.imported)
	}
	h.topology.Store(next)
	h.fleetChanged()
}

// compact is the Convert of mirrors that keep whole objects.
func compact[T client.Object](object client.Object) T {
	object.SetManagedFields(nil)
	return object.(T)
}
