package syncer

import (
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	// outageChecksPerHold keeps the report of an outage within the hub's grace period.
	outageChecksPerHold = 6
	// maxUnseenWorkspaces bounds a heartbeat.
	maxUnseenWorkspaces = 5000
)

// outages is what the syncer cannot read of kcp. Its heartbeats would otherwise
// vouch for records that it no longer keeps up.
type outages struct {
	caches   *caches
	settings *settingsWatcher

	shards, workspaces outage.Tracker[string]
	// records holds the keys whose record kcp has kept the syncer from bringing up to date.
	records outage.Failures[key]
	// reportedShards and reportedWorkspaces are what the SyncTarget says. Only the heartbeat uses them.
	reportedShards, reportedWorkspaces []string
}

func (o *outages) lasting(hold time.Duration, from time.Time) (shards, workspaces []string) {
	now := time.Now()
	workspaces = o.workspaces.Lasting(hold, from, now)
	return o.shards.Lasting(hold, from, now), workspaces[:min(len(workspaces), maxUnseenWorkspaces)]
}

func (o *outages) reported(shards, workspaces []string) {
	o.shards.Reported(shards)
	o.workspaces.Reported(workspaces)
	o.reportedShards, o.reportedWorkspaces = shards, workspaces
}

func (o *outages) areReported(shards, workspaces []string) bool {
	return slices.Equal(shards, o.reportedShards) && slices.Equal(workspaces, o.reportedWorkspaces)
}

func (o *outages) find(settings *settings) {
	if settings == nil {
		return
	}
	// Without these the syncer would miss a pause, a new kind or a departure, on every shard.
	providerFails := o.settings.export.Err() != nil || !o.settings.targets.State().Current || !o.caches.departures.State().Current
	var shards []string
	for name, shard := range o.caches.shards.All() {
		if providerFails || shard.fails(settings) {
			shards = append(shards, name)
		}
	}
	o.shards.Update(shards, time.Now())
	o.workspaces.Update(o.unseenWorkspaces(settings), time.Now())
}

// fails reports whether a watch that some workspace needs is not current.
func (s *shard) fails(settings *settings) bool {
	watches := map[schema.GroupResource]mirror.State{
		provider.Placements:         s.placements.State(),
		provider.Namespaces:         s.namespaces.State(),
		provider.SyncRecords:        s.records.State(),
		provider.ClusterSyncRecords: s.namespaceRecords.State(),
	}
	for kind, sources := range s.sources.All() {
		watches[kind.GroupResource()] = sources.State()
	}
	return watchesFail(s.bindings.State(), watches, func(resource schema.GroupResource) bool {
		for _, binding := range s.bindings.All() {
			if slices.ContainsFunc(settings.permissionClaims, func(claim kcp.Claim) bool { return claim.GroupResource == resource && binding.Grants(claim) }) {
				return true
			}
		}
		return false
	})
}

// watchesFail judges a shard's watches. A resource counts as bound once a binding grants it.
func watchesFail(bindings mirror.State, watches map[schema.GroupResource]mirror.State, granted func(schema.GroupResource) bool) bool {
	if !bindings.Current {
		// If a 404 hides bindings, their workspaces are reported as unseen.
		return !apierrors.IsNotFound(bindings.Err)
	}
	for resource, state := range watches {
		if mirror.Fails(state, func() bool { return granted(resource) }) {
			return true
		}
	}
	return false
}

// unseenWorkspaces finds the workspaces whose copies or records the syncer cannot keep up. It
// starts from the cluster, since kcp may show nothing of them. A name can come twice.
func (o *outages) unseenWorkspaces(settings *settings) []string {
	var unseen []string
	for _, k := range o.records.Keys() {
		unseen = append(unseen, k.workspace.String())
	}
	for _, shard := range o.caches.shards.All() {
		for _, sources := range shard.sources.All() {
			for workspace := range sources.Unlistable() {
				unseen = append(unseen, workspace.String())
			}
		}
	}
	for name, namespace := range o.caches.cluster.namespaces.List("", "") {
		workspace := namespace.Stamp.Workspace
		if namespace.Deletion != nil || o.caches.departureOf(workspace) != nil {
			continue
		}
		if home := o.caches.workspace(workspace, settings); home == nil || o.hidesCopies(home, name, namespace, settings) {
			unseen = append(unseen, workspace.String())
		}
	}
	return unseen
}

// hidesCopies reports whether a workspace hides the source of a namespace on the cluster, or of a kind in it.
func (o *outages) hidesCopies(home *workspace, clusterNamespace string, namespace *decide.Copy, settings *settings) bool {
	// A namespace is also Unknown while the cluster cannot be watched, and records say that better.
	if _, broken := o.caches.cluster.readNamespace(clusterNamespace, settings).BrokenWatch(); !broken && o.caches.namespaces.get(namespaceKey(namespace.Stamp.Origin)).Phase == decide.Unknown {
		return true
	}
	for kind, cache := range o.caches.cluster.copies.All() {
		if cache.Count("", clusterNamespace) > 0 && !home.Shows(kind.GroupResource()) {
			return true
		}
	}
	return false
}
