// Package hub schedules Placements, gives each target access to the workspaces
// placed on it, judges targets' health, and folds records into status. The
// decisions are made in the package placement; this one reads and writes.
package hub

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/internal/workers"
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
	// Workers is how many workspaces are handled at once. It defaults to 16.
	Workers int
	// OnReady, if set, is called once the hub has read its targets and Locations.
	OnReady func()
}

type hub struct {
	options  Options
	started  time.Time
	provider *kcp.Client
	// home is the provider workspace.
	home     logicalcluster.Name
	homePath logicalcluster.Path

	targets   *mirror.Mirror[workload.SyncTarget]
	exports   *mirror.Mirror[kcp.Export]
	locations roster.Roster[string, *locationShard]
	shards    roster.Roster[string, *shard]
	follower  *shards.Follower
	// topology is nil until some shard is known.
	topology atomic.Pointer[topology]

	fleets    fleetCache
	census    census
	liveness  liveness
	summaries summaries
	// scheduling is held from choosing a target until the census knows of the choice.
	scheduling sync.Mutex
	watchdog   *watchdog

	queue        *fairqueue.Queue[logicalcluster.Name]
	workspaces   *workers.Pool[logicalcluster.Name]
	targetPool   *workers.Pool[string]
	locationPool *workers.Pool[mirror.Key]
	silencePool  *workers.Pool[types.UID]
	volumePool   *workers.Pool[mirror.Key]
	silenceRate  *rate.Limiter
	countsRate   *rate.Limiter
}

// Run works until ctx ends. config points at the provider workspace. It returns an
// error only if it cannot start. It outlasts an upgrade of kcp.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	options.GracePeriod = cmp.Or(options.GracePeriod, 40*time.Second)
	options.UnknownAfter = cmp.Or(options.UnknownAfter, 5*time.Minute)
	options.MaxMigrations = cmp.Or(options.MaxMigrations, 10)
	options.Workers = cmp.Or(options.Workers, 16)
	if options.OnReady != nil {
		options.OnReady = sync.OnceFunc(options.OnReady)
	}
	return kcp.RunAcrossUpgrades(ctx, config, func(ctx context.Context, providerClient *kcp.Client) (kcp.Work, error) {
		export, err := providerClient.GetExport(ctx, provider.PlacementExport)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context) error { return run(ctx, providerClient, export, options) }, nil
	})
}

func run(ctx context.Context, providerClient *kcp.Client, export *kcp.Export, options Options) error {
	h := newHub(options, export.Cluster, export.Path)
	h.provider = providerClient
	h.targets = mirror.New(mirror.Config[workload.SyncTarget]{
		Name: "synctargets", Convert: compact[*workload.SyncTarget], OnChange: h.targetChanged, OnState: h.fleetChanged,
		Source: mirror.FromClient(providerClient, &workload.SyncTargetList{}, ""),
	})
	h.exports = mirror.New(mirror.Config[kcp.Export]{
		Name: "apiexports", Convert: kcp.ExportFrom, OnState: h.fleetChanged,
		Source:   mirror.FromResource(providerClient.Exports()),
		OnChange: func(mirror.Key, *kcp.Export, *kcp.Export) { h.fleetChanged() },
	})

	if err := metrics.Registry.Register(collector{h}); err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	defer metrics.Registry.Unregister(collector{h})
	h.follower = shards.NewFollower(providerClient, followedExports, h.topologyChanged)
	roster.RunAll(ctx, h.targets, h.exports, roster.Func(h.followTopology), h.watchdog, h.workspaces, h.targetPool, h.locationPool, h.silencePool, h.volumePool)
	return nil
}

func newHub(options Options, home logicalcluster.Name, homePath logicalcluster.Path) *hub {
	h := &hub{options: options, started: time.Now(), home: home, homePath: homePath, silenceRate: rate.NewLimiter(unknownPerSecond, 1)}
	h.countsRate = rate.NewLimiter(countsPerSecond, countsBurst)
	h.watchdog = &watchdog{hub: h}
	h.queue = fairqueue.New(options.Workers, func(workspace logicalcluster.Name) fairqueue.Flow {
		return fairqueue.Flow{Tenant: workspace.String()}
	})
	h.workspaces = workers.New("workspaces", options.Workers, h.queue, h.reconcileWorkspace)
	h.targetPool = workers.New("targets", 4, nil, h.reconcileTarget)
	h.locationPool = workers.New("locations", 2, nil, h.reconcileLocation)
	h.silencePool = workers.New("silence", 2, nil, h.markSilent)
	h.volumePool = workers.New("volumes", 2, nil, h.confirmClaimDeleted)
	return h
}
