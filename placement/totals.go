package placement

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// visit calls each for the namespaces that are placed on a target or have records there.
func (l *Ledger) visit(routes Routes, target types.UID, each func(*namespaceLedger, *tally, Assignment)) {
	for _, b := range l.namespaces {
		var assignment Assignment
		if b.namespace != nil {
			assignment = routes.Assign(target, b.namespace.Labels)
		}
		if t := b.tallies[target]; t != nil || assignment.Placed() {
			each(b, cmp.Or(t, noRecords), assignment)
		}
	}
}

// Totals is what one workspace has on one target.
type Totals struct {
	Counts workload.Counts
	// Errors counts errors by reason, stale ones included.
	Errors map[workload.Reason]int32
	// Unhealthy counts the copies that something known keeps from running, as last known.
	Unhealthy int32
}

// Totals adds up the workspace on a target. An object counts once, however many
// Placements select it. trusted is false if its records are only the last known.
func (l *Ledger) Totals(routes Routes, target types.UID, trusted bool) Totals {
	s := &summary{trusted: trusted}
	l.visit(routes, target, s.add)
	return Totals{Counts: s.counts, Errors: s.errors.byReason, Unhealthy: s.unhealthy}
}
