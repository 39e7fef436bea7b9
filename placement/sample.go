package placement

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// Sample is the object whose record the hub tries, to find out whether kcp refuses a Placement's records.
type Sample struct {
	Object   workload.ObjectReference
	Revision workload.Revision
	// Unreported is true if it has no record of that revision.
	Unreported bool
}

// sampleRank orders objects by how likely kcp is to refuse their records.
type sampleRank int

const (
	unreportedNamespace sampleRank = iota // Its objects wait for it.
	unreportedObject
	reportedObject
	reportedNamespace
)

func rankOf(key objectKey, unreported bool) sampleRank {
	switch isNamespace := key.kind == namespaceKind; {
	case unreported && isNamespace:
		return unreportedNamespace
	case unreported:
		return unreportedObject
	case isNamespace:
		return reportedNamespace
	default:
		return reportedObject
	}
}

// Sample picks one of the objects that a Placement wants on a target, or returns nil if there is none.
// It visits them all, so it is not for every reconcile.
func (l *Ledger) Sample(routes Routes, placement string, target types.UID) *Sample {
	var (
		best          *Sample
		bestRank      sampleRank
		bestNamespace string
		bestKey       objectKey
	)
	l.visit(routes, target, func(b *namespaceLedger, t *tally, assignment Assignment) {
		if !slices.Contains(assignment.Placements, placement) {
			return
		}
		for key, revision := range b.objects {
			unreported := t.records[key] == nil || t.records[key].ObservedRevision != revision
			rank := rankOf(key, unreported)
			if best == nil || cmp.Or(cmp.Compare(rank, bestRank), cmp.Compare(b.name, bestNamespace), key.compare(bestKey)) < 0 {
				best, bestRank, bestNamespace, bestKey = &Sample{b.reference(key), revision, unreported}, rank, b.name, key
			}
		}
	})
	return best
}
