package hub

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

var followedExports = []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport}

// topology is which shards and kinds there are.
type topology struct {
	shards   []string
	imported []provider.Kind
	// complete is false until every export has been read.
	complete bool
}

// topologyOf takes a shard that any of the exports lists, since each shard serves
// them all, and kcp fills their lists one by one.
func topologyOf(exports map[string]kcp.Export) (*topology, error) {
	t := &topology{complete: len(exports) == len(followedExports)}
	for _, export := range exports {
		for _, url := range export.URLs {
			t.shards = append(t.shards, kcp.ShardOf(url))
		}
	}
	t.shards = slices.Compact(slices.Sorted(slices.Values(t.shards)))
	var err error
	t.imported, err = provider.ImportedKinds(exports[provider.WorkloadExport].Annotations)
	return t, err
}

// watchTopology sets up the watches of the exports. While the result runs, mirrors
// start and stop as shards and kinds come and go.
func (h *hub) watchTopology(ctx context.Context) roster.Func {
	var mu sync.Mutex
	exports := map[string]kcp.Export{}
	changed := func(export kcp.Export) {
		mu.Lock()
		defer mu.Unlock()
		exports[export.Name] = export
		next, err := topologyOf(exports)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot read the workload kinds; run landfall join again")
			next.complete = false
		}
		// The provider workspace itself is on some shard, so an empty list is never true.
		if len(next.shards) > 0 && !reflect.DeepEqual(next, h.topology.Load()) {
			h.adopt(ctx, next)
		}
	}
	var runners []roster.Runner
	for _, name := range followedExports {
		follower := h.provider.NewExportFollower(name, changed)
		h.followers, runners = append(h.followers, follower), append(runners, follower)
	}
	return func(ctx context.Context) {
		roster.RunAll(ctx, runners...)
		h.adopt(ctx, &topology{})
	}
}

func (h *hub) adopt(ctx context.Context, next *topology) {
	clients := map[string]*kcp.Client{}
	urlOf := func(shard, export string) string { return kcp.ExportURL(shard, h.home, export) }
	usable := slices.DeleteFunc(slices.Clone(next.shards), func(shard string) bool {
		for _, export := range followedExports {
			c, err := h.provider.VirtualWorkspace(urlOf(shard, export))
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot use a shard")
				return true
			}
			clients[urlOf(shard, export)] = c
		}
		return false
	})

	h.locations.Set(ctx, usable, func(name string) *locationShard {
		return h.newLocationShard(name, clients[urlOf(name, provider.OperatorExport)])
	})
	for _, stopped := range h.shards.Set(ctx, usable, func(name string) *shard {
		return h.newShard(name, clients[urlOf(name, provider.PlacementExport)], clients[urlOf(name, provider.WorkloadExport)])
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

// scope returns the context that the mirrors of a shard run in.
func scope(ctx context.Context, shard string) context.Context {
	return kcp.Everywhere(log.IntoContext(ctx, log.FromContext(ctx).WithValues("shard", shard)))
}

// compact is the Convert of mirrors that keep whole objects.
func compact[T client.Object](object client.Object) T {
	object.SetManagedFields(nil)
	return object.(T)
}
