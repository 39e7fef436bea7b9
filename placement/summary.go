package placement

import (
	"cmp"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// summary is what a set of namespaces comes to on one target.
type summary struct {
	// trusted is false if the records are only the last known.
	trusted bool

	counts workload.Counts
	// awaiting counts the attempts that have had no result at all.
	awaiting int32
	// namespaces counts the namespaces that are wanted on the target.
	namespaces int
	errors     errorSet

	applied               int32
	degraded, progressing *finding // the first of each

	// retained names the unwanted namespaces that stay for their volumes.
	retained []string
}

// finding is a record, with its place in the order in which status names objects.
type finding struct {
	since     int64
	namespace string
	member    member
	object    workload.ObjectReference
	record    *workload.RecordStatus
}

func (f finding) compare(other finding) int {
	return cmp.Or(cmp.Compare(f.since, other.since), cmp.Compare(f.namespace, other.namespace), f.member.compare(other.member))
}

func (b *book) finding(t *tally, r ranked) finding {
	return finding{r.since, b.name, r.member, b.reference(r.member), t.records[r.member]}
}

var noRecords = newTally()

func (s *summary) add(b *book, t *tally, assignment Assignment) {
	if assignment.Placed() {
		s.addWanted(b, t, assignment.RetryToken)
	} else {
		s.addLeaving(b, t)
	}
}

// addWanted adds a namespace that belongs on the target.
func (s *summary) addWanted(b *book, t *tally, retryToken string) {
	if t == nil {
		t = noRecords
	}
	s.namespaces++
	unrecorded := int32(len(b.objects)) - t.matched
	s.counts.Total += unrecorded
	s.counts.Pending += unrecorded
	s.awaiting += unrecorded
	for c, g := range t.classes {
		s.addClass(b, t, c, c.outcome(c.hasObject, retryToken))
		if !c.hasObject || c.health == notApplied {
			continue
		}
		s.applied += g.count
		switch c.health {
		case degraded:
			keepFirst(&s.degraded, b.finding(t, g.members[0]))
		case progressing:
			keepFirst(&s.progressing, b.finding(t, g.members[0]))
		}
	}
}

// addLeaving adds a namespace whose copies must go.
func (s *summary) addLeaving(b *book, t *tally) {
	for c := range t.classes {
		if c.state == workload.StateRetained {
			at, _ := slices.BinarySearch(s.retained, b.name)
			s.retained = slices.Insert(s.retained, at, b.name)
			continue
		}
		s.addClass(b, t, c, c.outcome(false, ""))
	}
}

func (s *summary) addClass(b *book, t *tally, c class, outcome Outcome) {
	g := t.classes[c]
	s.counts.Total += g.count
	// The hub's own marking of a silent target's records changes no Placement.
	lastKnown := !s.trusted && c.state == workload.StateUnknown && c.current && (c.applied || c.reason != "")
	if !lastKnown && (outcome == OutcomePending || outcome == OutcomeStale) {
		s.awaiting += g.count
	}
	switch {
	case outcome == OutcomeSynced, lastKnown && c.reason == "":
		s.counts.Synced += g.count
	case outcome == OutcomeFailed && s.trusted:
		s.counts.Failed += g.count
		s.errors.add(b, t, c, false)
	case outcome == OutcomePending:
		s.counts.Pending += g.count
	default:
		s.counts.Pending += g.count
		s.errors.add(b, t, c, true)
	}
}

func keepFirst(first **finding, candidate finding) {
	if *first == nil || candidate.compare(**first) < 0 {
		*first = &candidate
	}
}
