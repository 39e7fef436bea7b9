package placement

import (
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// addTo adds up the namespaces that are on a target, or leaving it, and that include admits.
func (l *Ledger) addTo(s *summary, routes Routes, target types.UID, include func(a Assignment, formerPlacements []string) bool) {
	for _, b := range l.books {
		var assignment Assignment
		if b.namespace != nil {
			assignment = routes.Assign(target, b.namespace.Labels)
		}
		t := b.tallies[target]
		switch {
		case assignment.Placed():
			if include(assignment, nil) {
				s.addWanted(b, t, assignment.RetryToken)
			}
		case t != nil && include(assignment, t.namespaceRecord(b.name).Placements):
			s.addLeaving(b, t)
		}
	}
}

// Totals is what one workspace has on one target.
type Totals struct {
	Counts workload.Counts
	// Errors counts errors by reason, stale ones included.
	Errors map[workload.Reason]int32
}

// Totals adds up the workspace on a target. An object counts once, however many
// Placements select it. trusted is false if its records are only the last known.
func (l *Ledger) Totals(routes Routes, target types.UID, trusted bool) Totals {
	s := &summary{trusted: trusted}
	l.addTo(s, routes, target, func(Assignment, []string) bool { return true })
	return Totals{Counts: s.counts, Errors: s.errors.byReason}
}
