package hub

import (
	"slices"
	"time"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// accessOf says how far a target's binding in a workspace has come.
func accessOf(view workspaceView, t *target) placement.Access {
	switch binding := view.targetBinding(t.access); {
	case !slices.Contains(view.listed, t.UID) && (binding != nil || !view.state.ledger.Leftovers(t.UID, true).None()):
		return placement.Access{State: placement.AccessEnding}
	case binding == nil || binding.Deleting || binding.Releasing:
		return placement.Access{State: placement.AccessNone, Problem: view.state.bindRefusals[t.UID]}
	case len(binding.Rejected()) > 0:
		return placement.Access{State: placement.AccessRejected, Rejected: binding.Rejected()}
	case t.permissionClaims == nil, !givesAccess(binding, t), t.cannotSee(view.name) && timeToNotice(binding, view.grace, view.now) > 0:
		return placement.Access{State: placement.AccessPending}
	case t.cannotSee(view.name), slices.Contains(t.unreachableShards, view.shard.name):
		return placement.Access{State: placement.AccessCut}
	default:
		return placement.Access{State: placement.AccessGranted}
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
