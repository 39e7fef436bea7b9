package hub

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/placement"
)

// target is what scheduling and access need of a SyncTarget. A heartbeat does not change it.
type target struct {
	placement.Target
	labels map[string]string
	served []workload.GroupResource
	// unreachableShards are those that its syncer says it cannot watch.
	unreachableShards []string
	// unseenWorkspaces are those that its syncer says it cannot read, in order.
	unseenWorkspaces []string
	// access names its export, its bindings and its namespace.
	access string
	// claims is nil until "landfall join" has made its export.
	claims []kcp.Claim
}

func (h *hub) describe(stored *workload.SyncTarget) *target {
	t := &target{
		Target: placement.Target{Name: stored.Name, UID: stored.UID, Unschedulable: stored.Spec.Unschedulable, Paused: stored.Spec.Paused},
		labels: stored.Labels,
		access: provider.TargetName(stored.Name, stored.UID),
	}
	t.unreachableShards, t.unseenWorkspaces = stored.Status.UnreachableShards, slices.Sorted(slices.Values(stored.Status.UnseenWorkspaces))
	for _, resource := range stored.Status.SyncedResources {
		if resource.State == workload.ResourceAccepted {
			t.served = append(t.served, resource.GroupResource)
		}
	}
	t.LeaveAt = selection.LeaveAt(stored)

	// The stored verdict counts, not the hub's memory, so a restart cannot turn Unknown into True.
	t.Reachable = meta.IsStatusConditionTrue(stored.Status.Conditions, workload.HeartbeatHealthy)
	if since, silent := h.silentSince(stored); silent {
		t.LastContact = lastContact(stored)
		if h.options.FailoverAfter > 0 && !t.Paused {
			// After its own restart the hub first gives the syncer time to be heard.
			failover := later(since.Add(h.options.FailoverAfter), h.started.Add(h.options.GracePeriod))
			if t.LeaveAt.IsZero() || failover.Before(t.LeaveAt) {
				t.LeaveAt = failover
			}
		}
	}
	return t
}

// cannotSee reports whether the target's syncer says that it cannot read a workspace.
func (t *target) cannotSee(workspace logicalcluster.Name) bool {
	_, unseen := slices.BinarySearch(t.unseenWorkspaces, workspace.String())
	return unseen
}

// silentSince returns when a target that was once heard from fell silent, by the hub's clock.
func (h *hub) silentSince(stored *workload.SyncTarget) (time.Time, bool) {
	verdict := meta.FindStatusCondition(stored.Status.Conditions, workload.HeartbeatHealthy)
	if verdict == nil || verdict.Status == metav1.ConditionTrue || stored.Status.LastSyncerHeartbeatTime == nil {
		return time.Time{}, false
	}
	return verdict.LastTransitionTime.Add(-h.options.GracePeriod), true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// fleet is a snapshot of targets and Locations. It implements placement.Fleet.
type fleet struct {
	targets   map[types.UID]*target
	byAccess  map[string]*target
	locations map[logicalcluster.Name][]placement.Location
	resources map[schema.GroupKind]workload.GroupResource

	census        *census
	maxMigrations int
}

func (f *fleet) Target(uid types.UID) *placement.Target {
	if t := f.targets[uid]; t != nil {
		return &t.Target
	}
	return nil
}

func (f *fleet) Serves(t *placement.Target, kind schema.GroupKind) bool {
	return slices.Contains(f.targets[t.UID].served, f.resources[kind])
}

func (f *fleet) Load(uid types.UID) int { return f.census.load(uid) }

func (f *fleet) MayStartMove() bool { return f.census.moves(time.Now()) < f.maxMigrations }

// fleetCache builds the fleet when it is next needed, so a burst of changes costs one build.
type fleetCache struct {
	mu    sync.Mutex
	fleet *fleet
}

// fleet returns nil until the hub has read all targets and Locations once.
func (h *hub) fleet() *fleet {
	h.fleets.mu.Lock()
	defer h.fleets.mu.Unlock()
	if h.fleets.fleet == nil && h.fleetIsListed() {
		h.fleets.fleet = h.buildFleet()
		if h.options.OnReady != nil {
			h.options.OnReady()
		}
	}
	return h.fleets.fleet
}

func (h *hub) fleetIsListed() bool {
	listed, shards := 0, h.locations.All()
	for _, shard := range shards {
		// A shard that is down must not keep the hub from serving the others.
		if state := shard.locations.State(); state.Listed {
			listed++
		} else if state.Err == nil {
			return false
		}
	}
	topology := h.topology.Load()
	return listed > 0 && topology != nil && topology.complete && h.targets.State().Listed && h.exports.State().Listed
}

func (h *hub) buildFleet() *fleet {
	f := &fleet{
		targets:       map[types.UID]*target{},
		byAccess:      map[string]*target{},
		locations:     map[logicalcluster.Name][]placement.Location{},
		resources:     map[schema.GroupKind]workload.GroupResource{},
		census:        &h.census,
		maxMigrations: h.options.MaxMigrations,
	}
	for _, kind := range append(provider.NativeKinds(), h.topology.Load().imported...) {
		f.resources[kind.GroupKind()] = workload.GroupResource(kind.GroupResource())
	}
	for _, stored := range h.targets.All() {
		t := h.describe(stored)
		if export := h.exports.Get(mirror.Key{Name: t.access}); export != nil && export.Identity != "" {
			t.claims = provider.AcceptableClaims(export.Claims, h.provider.Features)
		}
		// Without the finalizer, its deletion would take the syncer's access before the drain.
		t.Unschedulable = t.Unschedulable || t.claims == nil || !slices.Contains(stored.Finalizers, targetFinalizer)
		f.targets[t.UID], f.byAccess[t.access] = t, t
	}
	for _, shard := range h.locations.All() {
		for key, stored := range shard.locations.All() {
			f.locations[key.Cluster] = append(f.locations[key.Cluster], f.resolve(stored))
		}
	}
	for _, locations := range f.locations {
		slices.SortFunc(locations, func(a, b placement.Location) int { return cmp.Compare(a.Name, b.Name) })
	}
	return f
}

func (f *fleet) resolve(stored *scheduling.Location) placement.Location {
	selector, err := selection.Targets(stored)
	location := placement.Location{Name: stored.Name, Labels: stored.Labels, Invalid: err != nil}
	for uid, t := range f.targets {
		if err == nil && selector.Matches(labels.Set(t.labels)) {
			location.Targets = append(location.Targets, uid)
		}
	}
	slices.Sort(location.Targets)
	return location
}

func (h *hub) targetChanged(key mirror.Key, before, after *workload.SyncTarget) {
	h.liveness.observe(before, after, h.targets.State().Current, time.Now())
	if after == nil {
		h.summaries.forget(key.Name)
	}
	if before == nil || after == nil || !slices.Equal(before.Finalizers, after.Finalizers) || !reflect.DeepEqual(h.describe(before), h.describe(after)) {
		h.fleetChanged()
	}
	h.targetPool.Add(key.Name)
}

// fleetChanged drops the snapshot. A task with no name then wakes all that depends on it.
func (h *hub) fleetChanged() {
	h.fleets.mu.Lock()
	h.fleets.fleet = nil
	h.fleets.mu.Unlock()
	h.targetPool.Add("")
}

func (h *hub) wakeEverything() {
	for key := range h.targets.All() {
		h.targetPool.Add(key.Name)
	}
	for _, shard := range h.locations.All() {
		for key := range shard.locations.All() {
			h.locationPool.Add(key)
		}
	}
	for _, shard := range h.shards.All() {
		shard.wakeAll()
	}
}
