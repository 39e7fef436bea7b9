package hub

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/paths"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/placement"
)

// caches is all that the hub mirrors of kcp.
type caches struct {
	home       *providerWorkspace
	heartbeats *heartbeats
	onReady    func()
	paths      paths.Directory

	follower *shards.Follower
	targets  *mirror.Mirror[workload.SyncTarget]
	exports  *mirror.Mirror[kcp.Export]
	shards   roster.Roster[string, *shard]
	// imported is nil until every followed export has been read, and its shards have mirrors.
	imported atomic.Pointer[[]provider.Kind]

	// Watches only count their changes to the fleet, so they never wait while it is built.
	fleetChanges atomic.Int64
	building     sync.Mutex
	built        *fleet
	builtAt      int64
}

// find returns nils if no shard has anything of the workspace.
func (c *caches) find(name logicalcluster.Name) (*shard, *workspaceState) {
	for _, s := range c.shards.All() {
		if state := s.workspaces.get(name); state != nil {
			return s, state
		}
	}
	return nil, nil
}

func (c *caches) everyShard(holds func(*shard) bool) bool {
	for _, s := range c.shards.All() {
		if !holds(s) {
			return false
		}
	}
	return true
}

// fleet returns nil until the hub has listed all targets, and the Locations of each shard that answers.
func (c *caches) fleet() *fleet {
	c.building.Lock()
	defer c.building.Unlock()
	if changes := c.fleetChanges.Load(); c.built == nil || changes != c.builtAt {
		if c.built, c.builtAt = c.buildFleet(), changes; c.built != nil && c.onReady != nil {
			c.onReady()
		}
	}
	return c.built
}

func (c *caches) buildFleet() *fleet {
	imported := c.imported.Load()
	if imported == nil || !c.targets.State().Listed || !c.exports.State().Listed {
		return nil
	}
	f := newFleet(*imported)
	var listed []*shard
	for _, s := range c.shards.All() {
		switch state := s.locations.State(); {
		case state.Listed:
			listed = append(listed, s)
		case state.Err == nil:
			return nil
		default:
			// A shard that is down must not keep the hub from serving the others.
			f.unlisted = append(f.unlisted, s)
		}
	}
	if len(listed) == 0 {
		return nil
	}
	for _, stored := range c.targets.All() {
		t := newTarget(stored, c.heartbeats)
		t.held = sets.New(stored.Status.HeldWorkspaces...)
		if export := c.exports.Get(mirror.Key{Name: t.access}); export != nil && export.Identity != "" {
			t.permissionClaims = provider.AcceptableClaims(export.Claims, c.home.client.Features)
		}
		// Without the finalizer, its deletion would take the syncer's access before the drain.
		t.Unschedulable = t.Unschedulable || t.permissionClaims == nil || !controllerutil.ContainsFinalizer(stored, targetFinalizer)
		f.targets[t.UID], f.byAccess[t.access] = t, t
	}
	for _, s := range listed {
		for key, stored := range s.locations.All() {
			f.addLocation(key.Cluster, stored)
		}
	}
	for _, locations := range f.locations {
		slices.SortFunc(locations, func(a, b placement.Location) int { return cmp.Compare(a.Name, b.Name) })
	}
	return f
}
