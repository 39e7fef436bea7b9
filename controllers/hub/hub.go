// Package hub schedules Placements, gives each target access to the workspaces
// placed on it, judges targets' health, and folds records into status. The
// decisions are made in the package placement; this one reads and writes.
//
// Watches fill the caches and queue work. Each file named *_reconciler.go holds one
// reconciler: start at its Reconcile method.
package hub

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

// Options configures the hub. A zero field has its default.
type Options struct {
	// GracePeriod is how long a target may be silent, or kcp unreadable, before
	// status says so. It defaults to 40 seconds.
	GracePeriod time.Duration
	// UnknownAfter is how long a target may be silent before its records are set
	// to Unknown. It defaults to 5 minutes.
	UnknownAfter time.Duration
	// FailoverAfter is how long a target may be silent before its Placements move. By default they never do.
	FailoverAfter time.Duration
	// MaxMigrations is how many Placements move at once. It defaults to 10.
	MaxMigrations int
	// MaxMigrationsPerWorkspace is how many of those one workspace can have. It defaults to a third of them, and at least 1.
	MaxMigrationsPerWorkspace int
	// MaxSelectorBytes is the size of the largest selector in a Placement. It defaults to 4,096.
	MaxSelectorBytes int
	// Workers is how many workspaces are handled at once: up to four times as many in a
	// burst, and sixteen times as many while requests hang. It defaults to 16.
	Workers int
	// OnReady, if set, is called once the hub has read its targets and Locations.
	OnReady func()
}

func (o Options) withDefaults() Options {
	o.GracePeriod = cmp.Or(o.GracePeriod, 40*time.Second)
	o.UnknownAfter = cmp.Or(o.UnknownAfter, 5*time.Minute)
	o.MaxMigrations = cmp.Or(o.MaxMigrations, 10)
	o.MaxMigrationsPerWorkspace = cmp.Or(o.MaxMigrationsPerWorkspace, max(o.MaxMigrations/3, 1))
	o.Workers = cmp.Or(o.Workers, 16)
	return o
}

// Run works until ctx ends. config points at the provider workspace. It returns an
// error only if it cannot start. It outlasts an upgrade of kcp.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	options = options.withDefaults()
	if options.OnReady != nil {
		options.OnReady = sync.OnceFunc(options.OnReady)
	}
	return kcp.RunAcrossUpgrades(ctx, config, func(ctx context.Context, providerClient *kcp.Client) (kcp.Work, error) {
		export, err := providerClient.GetExport(ctx, provider.PlacementExport)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) error {
			return newHub(options, &providerWorkspace{providerClient, export.Cluster, export.Path}).run(ctx)
		}, nil
	})
}

// hub connects the caches to the reconcilers' queues.
type hub struct {
	caches   *caches
	usage    *usageTracker
	names    *nameIndex
	watchdog *watchdog

	workspaceQueue *fairqueue.Queue[logicalcluster.Name]
	workspaces     *workers.Pool[logicalcluster.Name]
	targets        *workers.Pool[string]
	locations      *workers.Pool[mirror.Key]
	silence        *workers.Pool[string]
	volumeClaims   *workers.Pool[mirror.Key]
	dryRuns        *workers.Pool[dryRun]
	requests       *workers.Pool[requestKey]
	// resync has one key, so a burst of changes to the fleet queues everything once.
	resync *workers.Pool[struct{}]
}

func newHub(options Options, home *providerWorkspace) *hub {
	h := &hub{usage: newUsageTracker(), names: newNameIndex()}
	h.caches = h.newCaches(home, options)
	h.watchdog = &watchdog{caches: h.caches, grace: options.GracePeriod}
	h.workspaceQueue = fairqueue.New(options.Workers, func(workspace logicalcluster.Name) fairqueue.Flow {
		return fairqueue.Flow{Tenant: workspace.String()}
	})
	h.workspaces = workers.New("workspaces", options.Workers, h.workspaceQueue, h.newWorkspaceReconciler(options).Reconcile)
	h.silence = workers.New("silence", 2, nil, (&silenceReconciler{
		caches: h.caches, usage: h.usage, limiter: rate.NewLimiter(unknownPerSecond, 1),
	}).Reconcile)
	h.targets = workers.New("targets", 4, nil, (&targetReconciler{
		caches: h.caches, usage: h.usage, failures: &h.watchdog.targetWrites, enqueueSilent: h.silence.AddAfter,
	}).Reconcile)
	h.locations = workers.New("locations", 2, nil, (&locationReconciler{h.caches}).Reconcile)
	// These passes write in tenants' workspaces too, where a tenant's webhook can hang them.
	claimQueue := fairqueue.New(options.Workers, func(claim mirror.Key) fairqueue.Flow { return fairqueue.Flow{Tenant: claim.Cluster.String()} })
	h.volumeClaims = workers.New("volumes", options.Workers, claimQueue, (&volumeClaimReconciler{h.caches}).Reconcile)
	h.dryRuns = workers.New("dryruns", dryRunWorkers, fairqueue.New(dryRunWorkers, func(run dryRun) fairqueue.Flow {
		return fairqueue.Flow{Tenant: run.workspace.String()}
	}), (&dryRunReconciler{h.workspaceQueue.AddUrgent}).Reconcile)
	h.requests = workers.New("requests", requestWorkers, fairqueue.New(requestWorkers, func(request requestKey) fairqueue.Flow {
		return fairqueue.Flow{Tenant: request.Cluster.String()}
	}), (&requestReconciler{h.caches, options.GracePeriod}).Reconcile)
	h.resync = workers.New("resync", 1, nil, h.enqueueAll)
	return h
}

func (h *hub) newWorkspaceReconciler(options Options) *workspaceReconciler {
	return &workspaceReconciler{
		caches: h.caches, grace: options.GracePeriod, failures: &h.watchdog.placementWrites, recordUsage: h.recordUsage, names: h.names,
		startDryRun: func(run dryRun) { h.dryRuns.Add(run) },
		placements: &placementReconciler{
			moveLimits: moveLimits{options.MaxMigrations, options.MaxMigrationsPerWorkspace}, maxSelectorBytes: options.MaxSelectorBytes,
			usage: h.usage, names: h.names, countsLimiter: rate.NewLimiter(countsPerSecond, countsBurst),
			recordUsage: h.recordUsage, enqueue: h.workspaceQueue.AddUrgent,
		},
	}
}

func (h *hub) run(ctx context.Context) error {
	if err := metrics.Registry.Register(h); err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	defer metrics.Registry.Unregister(h)
	ctx = log.IntoContext(ctx, h.caches.paths.Logger(log.FromContext(ctx)))
	roster.RunAll(ctx, h.caches.targets, h.caches.exports, h.caches.follower, h.watchdog,
		h.workspaces, h.targets, h.locations, h.silence, h.volumeClaims, h.dryRuns, h.requests, h.resync)
	h.setShards(ctx, shards.Topology{}, nil)
	return nil
}

var followedExports = []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport}

func (h *hub) newCaches(home *providerWorkspace, options Options) *caches {
	return &caches{
		home: home, heartbeats: newHeartbeats(options, time.Now()), onReady: options.OnReady,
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
		for key, record := range stopped.namespaceRecords.All() {
			h.names.setRecord(key.Cluster, record.RecordSpec, false)
		}
		stopped.enqueueAll()
	}
	for _, s := range h.caches.shards.All() {
		s.followKinds(ctx, imported)
	}
}

func (h *hub) targetChanged(key mirror.Key, before, after *workload.SyncTarget) {
	h.caches.heartbeats.observe(before, after, h.caches.targets.State().Current, time.Now())
	if before == nil || after == nil || !slices.Equal(before.Finalizers, after.Finalizers) ||
		!reflect.DeepEqual(newTarget(before, h.caches.heartbeats), newTarget(after, h.caches.heartbeats)) {
		h.fleetChanged()
	} else if changed := sets.New(before.Status.HeldWorkspaces...).SymmetricDifference(sets.New(after.Status.HeldWorkspaces...)); len(changed) > 0 {
		h.caches.fleetChanges.Add(1)
		for workspace := range changed {
			h.workspaceQueue.AddUrgent(logicalcluster.Name(workspace))
		}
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
