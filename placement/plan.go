package placement

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/selection"
)

const (
	maxPlacements = 64
	// maxTargets bounds a Placement whose selector changes faster than it can move.
	maxTargets = 4
)

// Plan returns the status that one of a workspace's Placements should have now.
// The roles in it are also the instructions to syncers.
func Plan(p *scheduling.Placement, workspace Workspace, fleet Fleet, now time.Time) scheduling.PlacementStatus {
	next := *p
	next.Status = scheduling.PlacementStatus{
		ObservedGeneration: p.Generation,
		SelectedLocation:   p.Status.SelectedLocation,
		NamespaceSelector:  p.Status.NamespaceSelector,
	}
	for _, old := range p.Status.Targets {
		next.Status.Targets = append(next.Status.Targets, scheduling.TargetStatus{Name: old.Name, UID: old.UID, Role: old.Role})
	}
	pl := &planner{Workspace: workspace, fleet: fleet, now: now, stored: p, next: &next, status: &next.Status}

	switch selector, err := pl.namespaceSelector(); {
	case pl.deleting():
		for i := range pl.status.Targets {
			pl.status.Targets[i].Role = scheduling.RoleRemoving
		}
		pl.scheduled = conditionFalse(scheduling.ReasonDeleting, "The Placement is being deleted")
	case pl.Obstacle != nil:
		pl.scheduled = pl.keepScheduled()
	case err != nil:
		pl.scheduled = conditionFalse(scheduling.ReasonNamespaceSelectorInvalid, "spec.namespaceSelector is invalid: "+err.Error())
	default:
		pl.status.NamespaceSelector = selector
		pl.scheduled = pl.schedule()
		pl.drain()
	}
	pl.dropRemoved()
	pl.report()
	return next.Status
}

// planner works out one Placement's next status.
type planner struct {
	Workspace
	fleet Fleet
	now   time.Time

	stored *scheduling.Placement
	next   *scheduling.Placement
	status *scheduling.PlacementStatus // next's

	scheduled condition
	// migrating is what a move waits for, if one is due or under way.
	migrating *condition
}

func (pl *planner) deleting() bool { return pl.Deleted || pl.stored.DeletionTimestamp != nil }

// keepScheduled keeps what was decided, as long as it answers the current spec.
func (pl *planner) keepScheduled() condition {
	if pl.specIsScheduled() {
		return storedCondition(pl.stored.Status.Conditions, scheduling.ConditionScheduled)
	}
	return conditionUnknown(pl.Obstacle.Reason, pl.Obstacle.Message)
}

// selected returns the namespaces that the selector in force selects, in no order.
func (pl *planner) selected() []*namespaceLedger {
	var namespaces []*namespaceLedger
	selector := selection.Parse(pl.status.NamespaceSelector)
	for _, b := range pl.Ledger.namespaces {
		if b.namespace != nil && selector.Matches(labels.Set(b.namespace.Labels)) {
			namespaces = append(namespaces, b)
		}
	}
	return namespaces
}

func (pl *planner) active() *scheduling.TargetStatus {
	return withRole(pl.status, scheduling.RoleActive)
}

func withRole(status *scheduling.PlacementStatus, role scheduling.Role) *scheduling.TargetStatus {
	for i := range status.Targets {
		if status.Targets[i].Role == role {
			return &status.Targets[i]
		}
	}
	return nil
}

func entryOf(status *scheduling.PlacementStatus, target types.UID) *scheduling.TargetStatus {
	for i := range status.Targets {
		if status.Targets[i].UID == target {
			return &status.Targets[i]
		}
	}
	return nil
}

// nextPlacements returns the workspace's Placements as they will be once this status is stored.
func (pl *planner) nextPlacements() []*scheduling.Placement {
	others := slices.DeleteFunc(slices.Clone(pl.Placements), func(p *scheduling.Placement) bool { return p.Name == pl.stored.Name })
	return append(others, pl.next)
}

// visit calls each for the namespaces that this Placement reports on, on one of its targets.
func (pl *planner) visit(target types.UID, each func(*namespaceLedger, *tally, Assignment)) {
	all := pl.nextPlacements()
	pl.Ledger.visit(NewRoutes(all), target, func(b *namespaceLedger, t *tally, assignment Assignment) {
		if selection.ReportsOn(pl.stored.Name, target, assignment.Placements, t.formerPlacements(b.name), all) {
			each(b, t, assignment)
		}
	})
}

// trusts is false if a target's records are only the last known.
func (pl *planner) trusts(target types.UID) bool {
	return pl.Obstacle == nil && pl.reachable(target).isTrue()
}

// summarize adds up this Placement's namespaces on one of its targets.
func (pl *planner) summarize(target types.UID) *summary {
	s := &summary{trusted: pl.trusts(target)}
	pl.visit(target, s.add)
	return s
}
