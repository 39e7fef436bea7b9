package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/naming"
)

// preferFreeNames keeps the targets on which no selected namespace's name is taken, unless there is none.
func (pl *planner) preferFreeNames(targets []*Target) []*Target {
	if pl.NamespacePolicy == nil || pl.OthersHaveName == nil {
		return targets
	}
	selected := pl.selected()
	free := slices.DeleteFunc(slices.Clone(targets), func(target *Target) bool {
		policy := pl.NamespacePolicy(target.UID)
		return slices.ContainsFunc(selected, func(b *namespaceLedger) bool {
			return naming.IsKept(policy, b.name) && pl.isTaken(b, target.UID)
		})
	})
	if len(free) == 0 {
		return targets
	}
	return free
}

// isTaken reports whether a namespace cannot have its own name on a target.
func (pl *planner) isTaken(b *namespaceLedger, target types.UID) bool {
	switch own := b.ownRecord(target); {
	case own != nil && own.Error != nil && own.Error.Reason == workload.ReasonConflict:
		return true
	case own != nil && (own.AppliedRevision != "" || own.OriginalNameUID != ""):
		return false
	default:
		return pl.OthersHaveName(target, b.name)
	}
}

// ownRecord returns the namespace's own record on a target, or nil.
func (b *namespaceLedger) ownRecord(target types.UID) *workload.RecordStatus {
	if t := b.tallies[target]; t != nil {
		return t.own(b.name)
	}
	return nil
}

// UnrecordedNamespaces returns the namespaces that are placed on a target and have no record of their own there, in order.
func (l *Ledger) UnrecordedNamespaces(routes Routes, target types.UID) []string {
	var names []string
	for name, b := range l.namespaces {
		if b.namespace != nil && b.ownRecord(target) == nil && routes.Assign(target, b.namespace.Labels).Placed() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
