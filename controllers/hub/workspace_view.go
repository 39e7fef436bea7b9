package hub

import (
	"slices"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

// workspaceView is one workspace as a reconcile sees it. It is passed by value, and only what state points at changes.
type workspaceView struct {
	// path is empty while it is not known.
	path logicalcluster.Path

	name  logicalcluster.Name
	home  *providerWorkspace
	shard *shard
	fleet *fleet
	state *workspaceState
	grace time.Duration
	now   time.Time

	placements []*scheduling.Placement
	bindings   map[string]*kcp.Binding
	obstacle   *placement.Obstacle
	deleted    bool
	// managesBindings is true if the tenant lets the hub manage bindings.
	managesBindings bool
	// listed holds the targets that some Placement lists, in any role.
	listed []types.UID
}

// resolved brings the ledger up to date, and returns the view with listed worked out afresh.
func (v workspaceView) resolved() workspaceView {
	v.shard.workspaces.updateLedger(v.state)
	v.listed = nil
	for _, p := range v.placements {
		for _, entry := range p.Status.Targets {
			if !slices.Contains(v.listed, entry.UID) {
				v.listed = append(v.listed, entry.UID)
			}
		}
	}
	return v
}

// with returns the view after a write of one of its Placements.
func (v workspaceView) with(written *scheduling.Placement) workspaceView {
	v.placements = slices.Clone(v.placements)
	v.placements[slices.IndexFunc(v.placements, func(p *scheduling.Placement) bool { return p.Name == written.Name })] = v.shard.placements.Observe(written)
	return v.resolved()
}

func (v workspaceView) bindingOf(export string) *kcp.Binding {
	return v.home.bindingOf(export, v.bindings)
}

// successor returns the target that has joined under the name of one that is gone, or nil.
func (v workspaceView) successor(gone types.UID) *placement.Target {
	for _, record := range v.shard.namespaceRecords.List(v.name, "") {
		if record.Target.UID != gone || record.Target.Name == "" {
			continue
		}
		for _, t := range v.fleet.targets {
			if t.Name == record.Target.Name && t.UID != gone {
				return &t.Target
			}
		}
	}
	return nil
}

// targetBinding returns the binding of that name if it is of the target's export.
// Deleting a binding of any other export could delete the tenant's objects.
func (v workspaceView) targetBinding(name string) *kcp.Binding {
	binding := v.bindings[name]
	if binding == nil || binding.ExportName != name || !strings.HasPrefix(name, provider.TargetPrefix) || !v.home.exports(binding) {
		return nil
	}
	return binding
}

// unlistedBindings returns the bindings of targets that no Placement lists.
func (v workspaceView) unlistedBindings() []*kcp.Binding {
	var unlisted []*kcp.Binding
	for name := range v.bindings {
		binding, t := v.targetBinding(name), v.fleet.byAccess[name]
		if binding != nil && !binding.Deleting && (t == nil || !slices.Contains(v.listed, t.UID)) {
			unlisted = append(unlisted, binding)
		}
	}
	return unlisted
}

// catalog returns the Locations at a path if the workspace may use them.
func (v workspaceView) catalog(path string) *placement.Catalog {
	wanted := logicalcluster.NewPath(path)
	if wanted.Empty() || v.home.isAt(wanted) {
		return &placement.Catalog{Path: v.home.path.String(), Locations: v.fleet.locations[v.home.name]}
	}
	for _, binding := range v.bindings {
		if offersLocations(binding) && (binding.ExportPath == wanted || binding.ExportCluster.Path() == wanted) {
			return &placement.Catalog{Path: path, Locations: v.fleet.locations[binding.ExportCluster]}
		}
	}
	return nil
}

// totals adds up what the workspace has on each listed target.
func (v workspaceView) totals() map[types.UID]placement.Totals {
	routes, totals := placement.NewRoutes(v.placements), map[types.UID]placement.Totals{}
	for _, uid := range v.listed {
		trusted := v.obstacle == nil && v.accessOf(uid).State == placement.AccessGranted && v.fleet.targets[uid].Reachable
		totals[uid] = v.state.ledger.Totals(routes, uid, trusted)
	}
	return totals
}

// nextDeadline returns when time alone next calls for a reconcile, or zero.
func (v workspaceView) nextDeadline() (wait time.Duration) {
	if len(v.state.requested) > 0 {
		wait = requestInterval
	}
	for _, check := range v.state.recordChecks {
		wait = workers.Sooner(wait, check.due().Sub(v.now))
	}
	for _, uid := range v.listed {
		if t := v.fleet.targets[uid]; t != nil {
			wait = workers.Sooner(wait, t.LeaveAt.Sub(v.now))
			if binding := v.targetBinding(t.access); binding != nil && t.cannotSee(v.name) {
				wait = workers.Sooner(wait, timeToNotice(binding, v.grace, v.now))
			}
		}
	}
	return wait
}

// accessOf says how far a target's binding in the workspace has come.
func (v workspaceView) accessOf(uid types.UID) placement.Access {
	t := v.fleet.targets[uid]
	if t == nil {
		return placement.Access{State: placement.AccessNone}
	}
	switch binding := v.targetBinding(t.access); {
	case !slices.Contains(v.listed, uid) && (binding != nil || !v.state.ledger.Leftovers(uid, true).None()):
		return placement.Access{State: placement.AccessEnding}
	case binding == nil || binding.Deleting || binding.Releasing:
		return placement.Access{State: placement.AccessNone, Problem: v.state.bindRefusals[uid]}
	case len(binding.Rejected()) > 0:
		return placement.Access{State: placement.AccessRejected, Rejected: binding.Rejected()}
	case t.permissionClaims == nil, !givesAccess(binding, t), t.cannotSee(v.name) && timeToNotice(binding, v.grace, v.now) > 0:
		return placement.Access{State: placement.AccessPending}
	case t.cannotSee(v.name), slices.Contains(t.unreachableShards, v.shard.name):
		return placement.Access{State: placement.AccessCut, Obstacle: blockedBy(t, v.name)}
	default:
		return placement.Access{State: placement.AccessGranted, Held: t.held.Has(v.name.String())}
	}
}

// timeToNotice returns how much longer a syncer's report may be from before it was given a binding.
func timeToNotice(binding *kcp.Binding, grace time.Duration, now time.Time) time.Duration {
	return grace - now.Sub(binding.Created)
}

// givesAccess reports whether a binding is sealed, and grants each claim that status
// depends on. That of a kind is missing for a moment when the operator adds it, and
// its objects are then pending, as they have no record.
func givesAccess(binding *kcp.Binding, t *target) bool {
	return binding.Sealed && !slices.ContainsFunc(t.permissionClaims, func(claim kcp.Claim) bool {
		isKind := claim.Identity != "" && claim.Group != provider.SyncRecords.Group && claim.GroupResource != provider.Placements
		return !isKind && claim.GroupResource != provider.Events && !binding.Grants(claim)
	})
}
