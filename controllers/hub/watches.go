package hub

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/placement"
)

var followedExports = []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport}

func (h *hub) newCaches(home *providerWorkspace, onReady func()) *caches {
	return &caches{
		home: home, heartbeats: h.heartbeats, onReady: onReady,
		follower: shards.NewFollower(home.client, followedExports, h.topologyChanged),
		targets: mirror.New(mirror.Config[workload.SyncTarget]{
			Name: "synctargets", Convert: compact[*workload.SyncTarget], OnChange: h.targetChanged, OnState: h.fleetChanged,
			Source: mirror.FromClient(home.client, &workload.SyncTargetList{}, ""),
		}),
		exports: mirror.New(mirror.Config[kcp.Export]{
			Name: "apiexports", Convert: kcp.ExportFrom, OnState: h.fleetChanged,
			Source:   mirror.FromResource(home.client.Exports()),
			OnChange: func(mirror.Key, *kcp.Export, *kcp.Export) { h.fleetChanged() },
		}),
	}
}

func (h *hub) topologyChanged(ctx context.Context, topology shards.Topology) {
	// The provider workspace itself is on some shard, so an empty list is never true.
	if len(topology.Names) == 0 {
		return
	}
	imported, err := provider.ImportedKinds(topology.Exports[provider.WorkloadExport].Annotations)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the workload kinds; run landfall join again")
	}
	h.setShards(ctx, topology, imported)
	if err == nil && len(topology.Exports) == len(followedExports) {
		h.caches.imported.Store(&imported)
	} else {
		h.caches.imported.Store(nil)
	}
	h.fleetChanged()
}

// setShards starts and stops mirrors as shards and kinds come and go.
func (h *hub) setShards(ctx context.Context, topology shards.Topology, imported []provider.Kind) {
	for _, stopped := range h.caches.shards.Set(ctx, topology.Names, func(name string) *shard {
		return h.newShard(name, func(export string) *kcp.Client { return topology.Client(name, export) })
	}) {
		stopped.objects.Stop()
		stopped.enqueueAll()
	}
	for _, s := range h.caches.shards.All() {
		s.followKinds(ctx, imported)
	}
}

func (h *hub) targetChanged(key mirror.Key, before, after *workload.SyncTarget) {
	h.heartbeats.observe(before, after, h.caches.targets.State().Current, time.Now())
	if before == nil || after == nil || !slices.Equal(before.Finalizers, after.Finalizers) ||
		!reflect.DeepEqual(newTarget(before, h.heartbeats), newTarget(after, h.heartbeats)) {
		h.fleetChanged()
	}
	h.targets.Add(key.Name)
}

func (h *hub) locationChanged(key mirror.Key, before, after *scheduling.Location) {
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) || !equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		h.fleetChanged()
	}
	h.locations.Add(key)
}

func (h *hub) fleetChanged() {
	h.caches.fleetChanges.Add(1)
	h.resync.Add(struct{}{})
}

// enqueueAll queues all that depends on the fleet, once there is one.
func (h *hub) enqueueAll(context.Context, struct{}) (time.Duration, error) {
	if h.caches.fleet() == nil {
		return 0, nil
	}
	for key := range h.caches.targets.All() {
		h.targets.Add(key.Name)
	}
	for _, s := range h.caches.shards.All() {
		for key := range s.locations.All() {
			h.locations.Add(key)
		}
		s.enqueueAll()
	}
	return 0, nil
}

// recordUsage enters a workspace's Placements and, unless nil, its totals.
func (h *hub) recordUsage(workspace logicalcluster.Name, placements []*scheduling.Placement, totals map[types.UID]placement.Totals) {
	changed, unblocked := h.usage.update(workspace, placements, totals, time.Now())
	for _, name := range changed {
		h.targets.AddAfter(name, summaryDelay)
	}
	for _, waiting := range unblocked {
		h.workspaces.Add(waiting)
	}
}
