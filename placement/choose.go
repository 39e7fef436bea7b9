package placement

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
)

// moveTo makes the best target of the catalog Active, and the Active one Draining.
func (pl *planner) moveTo(catalog Catalog, mayStart bool) condition {
	target, problem := pl.choose(catalog)
	if target == nil {
		return problem
	}
	full := entryOf(pl.status, target.UID) == nil && len(pl.status.Targets) >= maxTargets
	if full {
		pl.makeRoom()
	}
	if full || !mayStart {
		return pl.queued()
	}

	if old := pl.active(); old != nil {
		old.Role = scheduling.RoleDraining
	}
	pl.drop(target.UID)
	pl.status.Targets = slices.Insert(pl.status.Targets, 0,
		scheduling.TargetStatus{Name: target.Name, UID: target.UID, Role: scheduling.RoleActive})
	pl.locate(catalog, target.UID)
	return pl.placed()
}

// makeRoom gives up a target that was tried and never took over. The last entry is
// the one that did, and stays.
func (pl *planner) makeRoom() {
	if withRole(pl.status, scheduling.RoleRemoving) != nil {
		return
	}
	for i := range len(pl.status.Targets) - 1 {
		if tried := &pl.status.Targets[i]; tried.Role == scheduling.RoleDraining && pl.volumesHeld(tried) == nil {
			tried.Role = scheduling.RoleRemoving
			return
		}
	}
}

func (pl *planner) drop(target types.UID) {
	pl.status.Targets = slices.DeleteFunc(pl.status.Targets, func(entry scheduling.TargetStatus) bool { return entry.UID == target })
}

// choose returns the target to go to, or why there is none.
func (pl *planner) choose(catalog Catalog) (*Target, condition) {
	needed := pl.neededKinds()
	var (
		candidates []*Target
		unserved   []string
		clearing   bool
	)
	for _, uid := range targetsOf(catalog) {
		target, entry := pl.fleet.Target(uid), entryOf(pl.status, uid)
		draining := entry != nil && entry.Role == scheduling.RoleDraining
		switch {
		case target == nil:
		case draining && target.Reachable && !target.leaving(pl.now):
			// Its copies are still there.
			return target, condition{}
		case !target.Available(pl.now):
		case entry != nil || pl.Access(uid).State == AccessEnding:
			// Its records may be of copies that it is deleting.
			clearing = true
		default:
			missing := pl.unservedKinds(target, needed)
			if len(missing) == 0 {
				candidates = append(candidates, target)
			} else if unserved == nil || len(missing) < len(unserved) {
				unserved = missing
			}
		}
	}

	switch {
	case len(candidates) > 0:
		return slices.MinFunc(pl.preferFreeNames(candidates), pl.compareTargets), condition{}
	case clearing:
		return nil, conditionUnknown(scheduling.ReasonQueued, "Waiting for a matching target to remove this workspace's earlier copies")
	case unserved != nil:
		return nil, conditionFalse(scheduling.ReasonNoValidTarget, "No ready target of the matching Locations serves "+clip(strings.Join(unserved, ", "), 256))
	default:
		return nil, conditionFalse(scheduling.ReasonNoValidTarget, "The matching Locations have no target that is ready and open to new Placements")
	}
}

// compareTargets prefers the least loaded target. A hash of both UIDs breaks ties
// the same way each time, and differently for each Placement.
func (pl *planner) compareTargets(a, b *Target) int {
	if order := cmp.Compare(pl.fleet.Load(a.UID), pl.fleet.Load(b.UID)); order != 0 {
		return order
	}
	rank := func(t *Target) string { return digest.Of(13, string(pl.stored.UID), string(t.UID)) }
	return cmp.Compare(rank(a), rank(b))
}

func targetsOf(catalog Catalog) []types.UID {
	var targets []types.UID
	for _, location := range catalog.Locations {
		targets = append(targets, location.Targets...)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

func (pl *planner) neededKinds() []kind {
	needed := map[kind]int{}
	for _, b := range pl.selected() {
		maps.Copy(needed, b.kinds)
	}
	delete(needed, namespaceKind)
	return slices.Collect(maps.Keys(needed))
}

func (pl *planner) unservedKinds(target *Target, needed []kind) []string {
	var missing []string
	for _, k := range needed {
		if !pl.fleet.Serves(target, k.Value()) {
			missing = append(missing, k.Value().String())
		}
	}
	slices.Sort(missing)
	return missing
}
