// Package observe watches the SyncTargets, and the Placements and records of every
// shard, for the package overview. It needs no rights in tenants' workspaces.
package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/kcp-dev/logicalcluster/v3"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/overview"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
)

// loadPoll is how often Read looks at caches that are loading.
const loadPoll = 50 * time.Millisecond

// errLoading is for a part that has neither been read nor failed.
var errLoading = errors.New("no answer in time")

// The operator's export lists the provider workspace's shard, even before there is a tenant.
var followedExports = []string{provider.PlacementExport, provider.OperatorExport}

// Observer follows one provider workspace's Landfall.
type Observer struct {
	home     logicalcluster.Name
	targets  *mirror.Mirror[workload.SyncTarget]
	lease    *mirror.Mirror[coordinationv1.Lease]
	follower *shards.Follower
	shards   roster.Roster[string, *shard]
	// topology is nil until every followed export has been read, and its shards have mirrors.
	topology atomic.Pointer[shards.Topology]
	changed  chan struct{}
	paths    pathCache
	// gaveUp is true while a part that Read has waited for in vain may still be loading. It must not hold up each later Read.
	gaveUp bool
}

// New returns an Observer of the provider workspace home, which c reaches.
func New(c *kcp.Client, home logicalcluster.Name) *Observer {
	o := &Observer{home: home, changed: make(chan struct{}, 1), paths: pathCache{}}
	o.targets = newMirror(mirror.FromClient(c, &workload.SyncTargetList{}, ""), nil, o.noteChange, lean[*workload.SyncTarget])
	// A renewal is no news, and the want of one is no change.
	o.lease = newMirror(mirror.FromClient(c, &coordinationv1.LeaseList{}, provider.HubNamespace).Named(provider.HubName), nil, func() {}, lean[*coordinationv1.Lease])
	o.follower = shards.NewFollower(c, followedExports, o.setShards)
	return o
}

// Run watches until ctx ends. It logs nothing, since Read tells of each failure.
func (o *Observer) Run(ctx context.Context) {
	roster.RunAll(log.IntoContext(ctx, logr.Discard()), o.targets, o.lease, o.follower)
	o.shards.Stop()
}

// Changed has a value when Read may have something new.
func (o *Observer) Changed() <-chan struct{} { return o.changed }

func (o *Observer) noteChange() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

func (o *Observer) setShards(ctx context.Context, topology shards.Topology) {
	o.topology.Store(nil)
	o.shards.Set(ctx, topology.Names, func(name string) *shard {
		return newShard(name, topology.Client(name, provider.PlacementExport), o.home, o.noteChange)
	})
	if len(topology.Exports) == len(followedExports) && len(topology.Names) > 0 {
		o.topology.Store(&topology)
	}
	o.noteChange()
}

// Read waits, for so long at most, until each part of kcp has been read or has failed. Calls must not overlap.
func (o *Observer) Read(ctx context.Context, patience time.Duration) overview.Findings {
	r := o.read()
	for deadline := time.Now().Add(patience); r.loading && !o.gaveUp && ctx.Err() == nil && time.Now().Before(deadline); r = o.read() {
		time.Sleep(loadPoll)
	}
	o.gaveUp = r.loading
	found := overview.Find(r.Snapshot, time.Now())
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	o.paths.name(ctx, found.Problems, r.clients)
	return found
}

// reading is a Snapshot in the making.
type reading struct {
	overview.Snapshot
	loading bool
	// clients holds that of each workspace's shard.
	clients map[logicalcluster.Name]*kcp.Client
}

func (r *reading) miss(what, shard string, err error) {
	r.loading = r.loading || errors.Is(err, errLoading)
	r.Unread = append(r.Unread, overview.Unread{What: what, Shard: shard, Error: err.Error()})
}

func errOf(state mirror.State) error {
	if state.Current {
		return nil
	}
	return cmp.Or(state.Err, errLoading)
}

// read takes each state before what it is the state of, so what it takes for read is whole.
func (o *Observer) read() *reading {
	r := &reading{clients: map[logicalcluster.Name]*kcp.Client{}}
	r.Workspaces = map[logicalcluster.Name]overview.Workspace{}
	if err := errOf(o.targets.State()); err != nil {
		r.miss("the SyncTargets", "", err)
	} else {
		for _, target := range o.targets.All() {
			r.Targets = append(r.Targets, target)
		}
	}
	if err := errOf(o.lease.State()); err != nil {
		r.miss("the hub's lease", "", err)
	}
	for _, lease := range o.lease.All() {
		r.HubRenewed = cmp.Or(lease.Spec.RenewTime, new(metav1.NewMicroTime(lease.CreationTimestamp.Time))).Time
	}
	switch err, topology := o.follower.Err(), o.topology.Load(); {
	case err != nil:
		r.miss("the list of shards", "", fmt.Errorf("%w: %w", errLoading, err))
	case topology == nil:
		r.miss("the list of shards", "", errLoading)
	default:
		for _, name := range unusable(topology) {
			r.miss("the shard "+name, name, errors.New("its URL cannot be used"))
		}
	}
	for _, s := range o.shards.All() {
		s.addTo(r)
	}
	return r
}

// unusable returns the shards that an export lists, and the Topology has left out.
func unusable(topology *shards.Topology) (names []string) {
	for _, export := range topology.Exports {
		for _, url := range export.URLs {
			if name := kcp.ShardOf(url); !slices.Contains(topology.Names, name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
