package hub

import (
	"context"
	"reflect"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

// topology is where the three exports are served, and which kinds there are.
type topology struct {
	placementURLs, workloadURLs, operatorURLs []string
	imported                                  []provider.Kind
}

// followTopology starts and stops mirrors as shards and kinds come and go.
func (h *hub) followTopology(ctx context.Context) {
	var mu sync.Mutex
	exports := map[string]kcp.Export{}
	names := []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport}
	changed := func(export kcp.Export) {
		mu.Lock()
		defer mu.Unlock()
		if exports[export.Name] = export; len(exports) < len(names) {
			return
		}
		imported, err := provider.ImportedKinds(exports[provider.WorkloadExport].Annotations)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot read the workload kinds; run landfall join again")
			return
		}
		next := &topology{exports[provider.PlacementExport].URLs, exports[provider.WorkloadExport].URLs, exports[provider.OperatorExport].URLs, imported}
		if !reflect.DeepEqual(next, h.topology.Load()) {
			h.adopt(ctx, next)
		}
	}
	var followers []roster.Runner
	for _, name := range names {
		followers = append(followers, roster.Func(func(ctx context.Context) { h.provider.FollowExport(ctx, name, changed) }))
	}
	roster.RunAll(ctx, followers...)
	h.adopt(ctx, &topology{})
}

func (h *hub) adopt(ctx context.Context, next *topology) {
	clients := map[string]*kcp.Client{}
	connect := func(urls []string) (usable []string) {
		for _, url := range urls {
			c, err := h.provider.VirtualWorkspace(url)
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot use a shard")
				continue
			}
			clients[url], usable = c, append(usable, url)
		}
		return usable
	}

	h.locations.Set(ctx, connect(next.operatorURLs), func(url string) *locationShard { return h.newLocationShard(url, clients[url]) })
	for _, stopped := range h.shards.Set(ctx, connect(next.placementURLs), func(url string) *shard { return h.newShard(url, clients[url]) }) {
		stopped.objects.Stop()
		for _, workspace := range stopped.workspaceNames() {
			h.queue.Add(workspace)
		}
	}
	workloadURLs := connect(next.workloadURLs)
	for _, shard := range h.shards.All() {
		shard.followKinds(ctx, next.imported, workloadURLs, clients)
	}
	h.topology.Store(next)
	h.fleetChanged()
}

// scope returns the context that the mirrors of one of an export's URLs run in.
func scope(ctx context.Context, url string) context.Context {
	return kcp.Everywhere(log.IntoContext(ctx, log.FromContext(ctx).WithValues("shard", kcp.ShardOf(url))))
}

// compact is the Convert of mirrors that keep whole objects.
func compact[T client.Object](object client.Object) T {
	object.SetManagedFields(nil)
	return object.(T)
}
