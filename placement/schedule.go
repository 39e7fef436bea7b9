package placement

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// schedule keeps the Active target or chooses another, and returns Scheduled.
// No message names a target that the Placement is not on.
func (pl *planner) schedule() condition {
	catalog, problem := pl.matchingLocations()
	active := pl.active()
	if active == nil {
		if !problem.isTrue() {
			return problem
		}
		if pl.overLimit() {
			return conditionFalse(scheduling.ReasonTooManyPlacements, fmt.Sprintf("A workspace can have %d Placements", maxPlacements))
		}
		if catalog, problem = pl.narrowToVolumes(catalog); !problem.isTrue() {
			return problem
		}
		return pl.moveTo(catalog, true)
	}

	target := pl.fleet.Target(active.UID)
	meetsSpec := target != nil && pl.locate(catalog, active.UID)
	if meetsSpec && !target.leaving(pl.now) {
		return pl.placed()
	}

	held := pl.volumesHeld(active)
	if heir := pl.heirOf(active.UID); held != nil && heir != active.UID {
		if result := pl.moveTo(pl.narrow(catalog, func(uid types.UID) bool { return uid == heir }), true); result.isTrue() {
			return result
		}
	}
	result := problem
	switch {
	case !problem.isTrue() && held != nil:
		result.message += ". " + held.message
	case held != nil:
		result = conditionFalse(held.reason, held.message)
	case problem.isTrue():
		result = pl.moveTo(catalog, withRole(pl.status, scheduling.RoleDraining) != nil || pl.fleet.MayStartMove())
	}
	if result.isTrue() {
		return result
	}

	if target == nil && held == nil {
		// A target that is gone keeps no copies alive, and would never report again.
		pl.drop(active.UID)
		return result
	}
	pl.migrating = cmp.Or(held, &result)
	if result.status == metav1.ConditionUnknown && meetsSpec {
		// The operator's move has not started, and the tenant has what it asked for.
		return pl.placed()
	}
	if held == nil && result.status == metav1.ConditionFalse {
		result.message += fmt.Sprintf(". The copies stay on %s", active.Name)
	}
	return result
}

func (pl *planner) placed() condition {
	return conditionTrue(fmt.Sprintf("Placed on %s, in the Location %s", pl.active().Name, pl.status.SelectedLocation.LocationName))
}

// overLimit reports whether too many Placements are ahead of this one.
func (pl *planner) overLimit() bool {
	ahead := 0
	for _, p := range pl.Placements {
		order := cmp.Or(p.CreationTimestamp.Compare(pl.stored.CreationTimestamp.Time), cmp.Compare(p.Name, pl.stored.Name))
		if order < 0 {
			ahead++
		}
	}
	return ahead >= maxPlacements
}

// matchingLocations returns the Locations that the spec selects, or why there is none.
func (pl *planner) matchingLocations() (Catalog, condition) {
	spec := &pl.stored.Spec
	selectors, err := pl.locationSelectors()
	if err != nil {
		return Catalog{}, conditionFalse(scheduling.ReasonLocationInvalid, err.Error())
	}

	all := pl.Catalog(spec.LocationWorkspace)
	if all == nil {
		return Catalog{}, conditionFalse(scheduling.ReasonLocationNotFound, fmt.Sprintf(
			"The Locations of %[1]s are not bound here: run kubectl placement bind --location-workspace %[1]s", spec.LocationWorkspace))
	}
	if len(all.Locations) == 0 {
		return Catalog{}, conditionFalse(scheduling.ReasonLocationNotFound, all.Path+" has no Location: ask the operator")
	}

	unselected := func(location Location) bool { return !selectors.Matches(location.Labels) }
	matching := Catalog{Path: all.Path, Locations: slices.DeleteFunc(slices.Clone(all.Locations), unselected)}
	if len(matching.Locations) == 0 {
		return Catalog{}, conditionFalse(scheduling.ReasonLocationNoMatch, fmt.Sprintf(
			"No Location matches %s: run kubectl placement locations to see the choices", clip(selectors.String(), 256)))
	}
	if !slices.ContainsFunc(matching.Locations, func(location Location) bool { return !location.Invalid }) {
		return Catalog{}, conditionFalse(scheduling.ReasonLocationInvalid, "The selector of each matching Location is invalid: ask the operator")
	}
	return matching, conditionTrue("")
}

// locate selects the Location that holds a target, if one does. It prefers the current one.
func (pl *planner) locate(catalog Catalog, target types.UID) bool {
	var found *scheduling.LocationReference
	for _, location := range catalog.Locations {
		if _, holds := slices.BinarySearch(location.Targets, target); !holds {
			continue
		}
		reference := scheduling.LocationReference{Path: catalog.Path, LocationName: location.Name}
		if current := pl.status.SelectedLocation; found == nil || current != nil && *current == reference {
			found = &reference
		}
	}
	if found != nil {
		pl.status.SelectedLocation = found
	}
	return found != nil
}
