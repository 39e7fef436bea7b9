package placement

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// holdsVolumes reports whether a namespace has volumes on a target that its tenant
// has not released.
func (b *namespaceLedger) holdsVolumes(t *tally) bool {
	return t != nil && b.namespace != nil && !b.namespace.VolumesReleased && t.withVolumes > 0
}

// heirOf returns the target that has a target's volumes: itself, or its successor.
func (pl *planner) heirOf(uid types.UID) types.UID {
	if pl.fleet.Target(uid) == nil && pl.Successor != nil {
		if successor := pl.Successor(uid); successor != nil {
			return successor.UID
		}
	}
	return uid
}

// narrow keeps the catalog's targets that are available, and wanted.
func (pl *planner) narrow(catalog Catalog, wanted func(types.UID) bool) Catalog {
	narrowed := Catalog{Path: catalog.Path}
	for _, location := range catalog.Locations {
		location.Targets = slices.DeleteFunc(slices.Clone(location.Targets), func(uid types.UID) bool {
			target := pl.fleet.Target(uid)
			return !wanted(uid) || target == nil || !target.Available(pl.now)
		})
		narrowed.Locations = append(narrowed.Locations, location)
	}
	return narrowed
}

// volumesHeld says which namespace's volumes would be left behind on a target, if any.
func (pl *planner) volumesHeld(entry *scheduling.TargetStatus) *condition {
	if active := pl.active(); active != nil && active.UID != entry.UID && active.UID == pl.heirOf(entry.UID) {
		return nil // Its syncer finds the volumes, or holds the namespace.
	}
	var held []string
	// A namespace that is only retained counts too: its selector may be mistyped.
	pl.visit(entry.UID, func(b *namespaceLedger, t *tally, _ Assignment) {
		if b.holdsVolumes(t) {
			held = append(held, b.name)
		}
	})
	if len(held) == 0 {
		return nil
	}
	return new(conditionFalse(scheduling.ReasonVolumesHeld, fmt.Sprintf(
		"PersistentVolumeClaims in %s hold the move off %s: annotate the namespace %s=true to move without their data, which stays behind",
		nameNamespaces(held), entry.Name, workload.ReleaseVolumesAnnotation)))
}

// narrowToVolumes narrows the first choice of a Placement to a target that has
// retained its volumes. One made again would otherwise be Ready on empty ones.
func (pl *planner) narrowToVolumes(catalog Catalog) (Catalog, condition) {
	retained := map[types.UID][]string{}
	for _, b := range pl.selected() {
		for uid, t := range b.tallies {
			if !b.holdsVolumes(t) {
				continue
			}
			if uid = pl.heirOf(uid); !NewRoutes(pl.nextPlacements()).Assign(uid, b.namespace.Labels).Placed() {
				retained[uid] = append(retained[uid], b.name)
			}
		}
	}
	if len(retained) == 0 {
		return catalog, conditionTrue("")
	}
	if narrowed := pl.narrow(catalog, func(uid types.UID) bool { return retained[uid] != nil }); len(targetsOf(narrowed)) > 0 {
		return narrowed, conditionTrue("")
	}
	uid, where := slices.Min(slices.Collect(maps.Keys(retained))), "a target that has left"
	if target := pl.fleet.Target(uid); target != nil {
		where = target.Name + ", which does not match or is not available"
	}
	return Catalog{}, conditionFalse(scheduling.ReasonVolumesHeld, fmt.Sprintf(
		"PersistentVolumeClaims in %s are on %s: place the namespace there, or annotate it %s=true to start without their data",
		nameNamespaces(retained[uid]), where, workload.ReleaseVolumesAnnotation))
}

// Leftovers is what a target that the workspace has left still has records of.
type Leftovers struct {
	// Objects names the namespaces with records of objects, which must go.
	Objects []string
	// Namespaces names those whose own record must go.
	Namespaces []string
	// Unmarked names those whose own record must stay, to say where their volumes
	// are, and does not say Retained yet.
	Unmarked []string
}

// None reports whether nothing is left to do.
func (l Leftovers) None() bool { return len(l.Objects)+len(l.Namespaces)+len(l.Unmarked) == 0 }

// Leftovers sorts a former target's records. If exists is false, none stays.
func (l *Ledger) Leftovers(target types.UID, exists bool) Leftovers {
	var left Leftovers
	for _, name := range l.RecordedNamespaces(target) {
		b := l.namespaces[name]
		t := b.tallies[target]
		own := t.own(name)
		if own == nil || len(t.records) > 1 {
			left.Objects = append(left.Objects, name)
		}
		switch {
		case own == nil:
		case !exists || own.Volumes == 0 || !b.holdsVolumes(t):
			left.Namespaces = append(left.Namespaces, name)
		case own.State != workload.StateRetained:
			left.Unmarked = append(left.Unmarked, name)
		}
	}
	return left
}

// TakenOver names the namespaces of a target that is gone which its successor has started. Their old records must go.
func (l *Ledger) TakenOver(gone, successor types.UID) []string {
	return slices.DeleteFunc(l.RecordedNamespaces(gone), func(name string) bool {
		t := l.namespaces[name].tallies[successor]
		return t == nil || t.own(name) == nil || t.own(name).State != workload.StateSynced
	})
}

// nameNamespaces names the first few of some namespaces, which may come in any order and more than once.
func nameNamespaces(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch len(names) {
	case 1:
		return "the namespace " + names[0]
	case 2:
		return fmt.Sprintf("the namespaces %s and %s", names[0], names[1])
	default:
		return fmt.Sprintf("the namespaces %s, %s and others", names[0], names[1])
	}
}
