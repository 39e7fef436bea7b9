package syncer

import (
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/records"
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
	// Only the heartbeat uses the rest. last is what the SyncTarget says.
	blocked map[string]workload.BlockedWorkspace
	last    outageReport
}

// outageReport is what a heartbeat says of the outages that have lasted.
type outageReport struct {
	shards, workspaces []string
	blocked            []workload.BlockedWorkspace
}

func (o *outages) lasting(hold time.Duration, from time.Time) outageReport {
	now := time.Now()
	workspaces := o.workspaces.Lasting(hold, from, now)
	r := outageReport{shards: o.shards.Lasting(hold, from, now), workspaces: workspaces[:min(len(workspaces), maxUnseenWorkspaces)]}
	for _, name := range r.workspaces {
		if blocked, found := o.blocked[name]; found {
			r.blocked = append(r.blocked, blocked)
		}
	}
	return r
}

func (o *outages) reported(r outageReport) {
	o.shards.Reported(r.shards)
	o.workspaces.Reported(r.workspaces)
	o.last = r
}

func (o *outages) isReported(r outageReport) bool {
	return slices.Equal(r.shards, o.last.shards) && slices.Equal(r.workspaces, o.last.workspaces) && slices.Equal(r.blocked, o.last.blocked)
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
	failed := o.records.All()
	o.blocked = o.blockedWorkspaces(failed)
	o.workspaces.Update(slices.AppendSeq(o.unseenWorkspaces(failed, settings), maps.Keys(o.blocked)), time.Now())
}

// blockedWorkspaces finds those whose own rules or objects are in the syncer's way.
func (o *outages) blockedWorkspaces(failed map[key]error) map[string]workload.BlockedWorkspace {
	blocked := map[string]workload.BlockedWorkspace{}
	for k, err := range failed {
		name := k.workspace.String()
		if _, found := blocked[name]; !found && records.Refusal(err) != nil {
			blocked[name] = workload.BlockedWorkspace{Name: name}
		}
	}
	for _, shard := range o.caches.shards.All() {
		for resource, m := range shard.mirrors() {
			for workspace := range m.Unlistable() {
				// Of several resources, the same one is named each time.
				name := workspace.String()
				blocked[name] = workload.BlockedWorkspace{Name: name, Unlistable: max(blocked[name].Unlistable, resource.String())}
			}
		}
	}
	return blocked
}

// fails reports whether a watch that some workspace needs is not current.
func (s *shard) fails(settings *settings) bool {
	watches := map[schema.GroupResource]mirror.State{}
	for resource, m := range s.mirrors() {
		watches[resource] = m.State()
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
func (o *outages) unseenWorkspaces(failed map[key]error, settings *settings) []string {
	var unseen []string
	for k := range failed {
		unseen = append(unseen, k.workspace.String())
	}
	for name, namespace := range o.caches.cluster.namespaces.List("", "") {
		workspace := namespace.Stamp.Workspace
		if namespace.Deletion != nil || o.caches.departureOf(workspace) != nil {
			continue
		}
		if home := o.caches.workspace(workspace, settings); home == nil || home.isLeftOut() || o.hidesCopies(home, name, namespace, settings) {
			unseen = append(unseen, workspace.String())
		}
	}
	return unseen
}

// isLeftOut reports whether the sources of some kind are current for other workspaces, and not for this one.
func (w *workspace) isLeftOut() bool {
	for _, sources := range w.shard.sources.All() {
		if sources.State().Current && !sources.StateIn(w.name).Current {
			return true
		}
	}
	return false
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
