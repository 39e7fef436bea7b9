package hub

import (
	"cmp"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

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
	// naming is its policy without the guardrails.
	naming workload.NamespacePolicy
	// requestKinds are those that its syncer says it answers.
	requestKinds []string
	// unreachableShards are those that its syncer says it cannot watch.
	unreachableShards []string
	// unseenWorkspaces are those that its syncer says it cannot read, in order.
	unseenWorkspaces []string
	// blocked are those of them in which it says that the cause lies.
	blocked map[string]workload.BlockedWorkspace
	// held are the workspaces that its syncer says are at their limit of requests. newTarget
	// leaves it out, since a change to it concerns only those workspaces.
	held sets.Set[string]
	// access names its export, its bindings and its namespace.
	access string
	// permissionClaims is nil until "landfall join" has made its export.
	permissionClaims []kcp.Claim
}

func newTarget(stored *workload.SyncTarget, heartbeats *heartbeats) *target {
	t := &target{
		Target:            provider.ForScheduling(stored),
		labels:            stored.Labels,
		naming:            workload.NamespacePolicy{Naming: stored.Spec.Namespaces.Naming, Reserved: stored.Spec.Namespaces.Reserved},
		access:            provider.TargetName(stored.Name, stored.UID),
		requestKinds:      stored.Status.RequestKinds,
		unreachableShards: stored.Status.UnreachableShards,
		unseenWorkspaces:  slices.Sorted(slices.Values(stored.Status.UnseenWorkspaces)),
		blocked:           map[string]workload.BlockedWorkspace{},
	}
	for _, workspace := range stored.Status.BlockedWorkspaces {
		t.blocked[workspace.Name] = workspace
	}
	for _, resource := range stored.Status.SyncedResources {
		if resource.State == workload.ResourceAccepted {
			t.served = append(t.served, resource.GroupResource)
		}
	}
	if began, silent := heartbeats.silenceBegan(stored); silent {
		// The next heartbeat is stored before the condition changes, and must not reword every Placement
		// meanwhile. A status that an older hub wrote has only the heartbeat.
		t.LastContact = *cmp.Or(stored.Status.SilentSince, stored.Status.LastSyncerHeartbeatTime)
		if at, enabled := heartbeats.failoverAt(began); enabled && !t.Paused && (t.LeaveAt.IsZero() || at.Before(t.LeaveAt)) {
			t.LeaveAt = at
		}
	}
	return t
}

// cannotSee reports whether the target's syncer says that it cannot read a workspace.
func (t *target) cannotSee(workspace logicalcluster.Name) bool {
	_, unseen := slices.BinarySearch(t.unseenWorkspaces, workspace.String())
	return unseen
}

// fleet is a snapshot of targets and Locations. It is never changed.
type fleet struct {
	targets   map[types.UID]*target
	byAccess  map[string]*target
	locations map[logicalcluster.Name][]placement.Location
	// descriptions are the Locations'.
	descriptions map[mirror.Key]string
	// unlisted holds the shards whose Locations the snapshot lacks.
	unlisted  []*shard
	resources map[schema.GroupKind]workload.GroupResource
}

func newFleet(imported []provider.Kind) *fleet {
	f := &fleet{
		targets:      map[types.UID]*target{},
		byAccess:     map[string]*target{},
		locations:    map[logicalcluster.Name][]placement.Location{},
		descriptions: map[mirror.Key]string{},
		resources:    map[schema.GroupKind]workload.GroupResource{},
	}
	for _, kind := range append(provider.NativeKinds(), imported...) {
		f.resources[kind.GroupKind()] = workload.GroupResource(kind.GroupResource())
	}
	return f
}

// addLocation is for a fleet that is being built, and has its targets.
func (f *fleet) addLocation(workspace logicalcluster.Name, stored *scheduling.Location) {
	f.locations[workspace] = append(f.locations[workspace], f.resolve(stored))
	f.descriptions[mirror.Key{Cluster: workspace, Name: stored.Name}] = stored.Spec.Description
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

func (f *fleet) Target(uid types.UID) *placement.Target {
	if t := f.targets[uid]; t != nil {
		return &t.Target
	}
	return nil
}

func (f *fleet) Serves(t *placement.Target, kind schema.GroupKind) bool {
	return slices.Contains(f.targets[t.UID].served, f.resources[kind])
}

func (f *fleet) namingOf(uid types.UID) workload.NamespacePolicy { return f.targets[uid].naming }

// mayLackLocations reports whether a shard that is not in the snapshot may have
// Locations, and if so, how much of the grace period is left to wait for it.
func (f *fleet) mayLackLocations(grace time.Duration, now time.Time) (may bool, wait time.Duration) {
	for _, s := range f.unlisted {
		state, tenants := s.locations.State(), s.bindings.State()
		// A shard gives the same 404 while it starts as when nobody there has bound
		// Locations. Only one that has been up for the grace period is believed.
		if apierrors.IsNotFound(state.Err) && tenants.Current {
			if state = tenants; now.Sub(state.Since) >= grace {
				continue
			}
		}
		may, wait = true, max(wait, grace-now.Sub(state.Since))
	}
	return may, wait
}

// loadedFleet is a fleet and the load on it at one moment. It implements placement.Fleet.
type loadedFleet struct {
	*fleet
	active       map[types.UID]int
	mayStartMove bool
}

func (f loadedFleet) Load(uid types.UID) int { return f.active[uid] }

func (f loadedFleet) MayStartMove() bool { return f.mayStartMove }
