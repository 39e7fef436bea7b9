package syncer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/daemon"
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
	shards, workspaces outage.Tracker[string]
	// tasks holds those whose record kcp has kept the syncer from bringing up to date.
	tasks outage.Failures[task]
	// reportedShards and reportedWorkspaces are what the SyncTarget says. Only the heartbeat uses them.
	reportedShards, reportedWorkspaces []string
}

// notePass takes the error of a pass. With no record its object is pending anyway,
// and the cause may be the tenant's own quota.
func (o *outages) notePass(t task, hasRecord bool, err error) {
	if !hasRecord {
		err = nil
	}
	o.tasks.Note(t, err)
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

func (s *syncer) findOutages(settings *settings) {
	if settings == nil {
		return
	}
	// Without these the syncer would miss a pause, a new kind or a departure, on every shard.
	providerFails := s.export.Err() != nil || !s.targets.State().Current || !s.departures.State().Current
	var shards []string
	for url, shard := range s.shards.All() {
		if providerFails || shard.fails(settings) {
			shards = append(shards, kcp.ShardOf(url))
		}
	}
	s.outages.shards.Update(shards, time.Now())
	s.outages.workspaces.Update(s.unseenWorkspaces(settings), time.Now())
}

// fails reports whether a watch that some workspace needs is not current.
func (h *shard) fails(settings *settings) bool {
	watches := map[schema.GroupResource]mirror.State{
		provider.Placements:         h.placements.State(),
		provider.Namespaces:         h.namespaces.State(),
		provider.SyncRecords:        h.records.State(),
		provider.ClusterSyncRecords: h.namespaceRecords.State(),
	}
	for kind, sources := range h.sources.All() {
		watches[kind.GroupResource()] = sources.State()
	}
	return watchesFail(h.bindings.State(), watches, func(resource schema.GroupResource) bool {
		for _, binding := range h.bindings.All() {
			if binding.Grants(settings.claims[resource]) {
				return true
			}
		}
		return false
	})
}

// watchesFail judges a shard's watches. kcp serves a resource there only once some
// workspace has it, so a 404 is no failure until a binding grants that resource.
func watchesFail(bindings mirror.State, watches map[schema.GroupResource]mirror.State, granted func(schema.GroupResource) bool) bool {
	if !bindings.Current {
		// If a 404 hides bindings, their workspaces are reported as unseen.
		return !apierrors.IsNotFound(bindings.Err)
	}
	for resource, state := range watches {
		if !state.Current && (!apierrors.IsNotFound(state.Err) || granted(resource)) {
			return true
		}
	}
	return false
}

// unseenWorkspaces finds the workspaces whose copies or records the syncer cannot keep up. It
// starts from the cluster, since kcp may show nothing of them. A name can come twice.
func (s *syncer) unseenWorkspaces(settings *settings) []string {
	namespaces := map[logicalcluster.Name][]string{}
	for name, namespace := range s.cluster.namespaces.List("", "") {
		if !namespace.deleting {
			namespaces[namespace.stamp.Workspace] = append(namespaces[namespace.stamp.Workspace], name)
		}
	}
	var unseen []string
	for _, t := range s.outages.tasks.Keys() {
		unseen = append(unseen, t.workspace.String())
	}
	for workspace, names := range namespaces {
		if s.departureOf(workspace) != nil {
			continue
		}
		v := s.viewOf(workspace, settings)
		if v == nil || slices.ContainsFunc(names, func(name string) bool { return s.hidesCopies(v, name) }) {
			unseen = append(unseen, workspace.String())
		}
	}
	return unseen
}

// hidesCopies reports whether a view lacks the source of a namespace on the cluster, or of a kind in it.
func (s *syncer) hidesCopies(v *view, clusterNamespace string) bool {
	namespace := s.cluster.namespaces.Get(mirror.Key{Name: clusterNamespace})
	if namespace == nil {
		return false
	}
	// A namespace is also hidden while the cluster cannot be watched, and records say that better.
	if _, broken := s.cluster.brokenNamespaceWatch(v.settings); !broken && s.standings.get(namespace.stamp.Origin).phase == hidden {
		return true
	}
	for kind, inventory := range s.cluster.copies.All() {
		if inventory.Count("", clusterNamespace) > 0 && !v.sees(kind.GroupResource()) {
			return true
		}
	}
	return false
}

// reportReadiness tells /readyz and the metrics whether the syncer can do its work.
// While it serves some shard, the loss of another must not hold up its rollout.
func (s *syncer) reportReadiness(ctx context.Context, sinceHeartbeat time.Duration) {
	shards, _ := s.outages.lasting(s.options.Policy.Hold, time.Time{})
	stored := s.targets.Get(mirror.Key{Name: s.target.Name})
	var problem error
	switch {
	case sinceHeartbeat > s.options.HeartbeatInterval+s.options.Policy.Hold:
		problem = fmt.Errorf("no heartbeat for %s", sinceHeartbeat.Round(time.Second))
	case len(shards) > 0 && len(shards) >= len(s.shards.All()):
		problem = fmt.Errorf("cannot watch the shards %v", shards)
	case len(shards) == 0 && stored != nil && provider.IsCutOff(stored):
		// Only the hub can tell an unseen workspace that is placed here from an orphan's.
		problem = fmt.Errorf("cannot read workspaces that are placed on %s", s.target.Name)
	}
	daemon.ReportProblem(ctx, problem)
	if problem == nil && len(shards) == 0 {
		connected.Set(1)
	} else {
		connected.Set(0)
	}
}
