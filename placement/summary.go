package placement

import (
	"cmp"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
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

// add adds a namespace that belongs on the target, or whose copies must leave it.
func (s *summary) add(b *book, t *tally, assignment Assignment) {
	target := progress.Target{Placed: assignment.Placed(), RetryToken: assignment.RetryToken, Trusted: s.trusted}
	if target.Placed {
		s.namespaces++
		unrecorded := int32(len(b.objects)) - t.matched
		progress.Add(&s.counts, workload.StatePending, unrecorded)
		s.awaiting += unrecorded
	}
	for class, g := range t.classes {
		result := class.Judge(target)
		progress.Add(&s.counts, result.State, g.count)
		if result.Awaited {
			s.awaiting += g.count
		}
		if result.State == workload.StateFailed || result.Stale {
			s.errors.add(b, t, class, result.Stale)
		}
		if result.State == workload.StateRetained {
			if at, found := slices.BinarySearch(s.retained, b.name); !found {
				s.retained = slices.Insert(s.retained, at, b.name)
			}
		}
		if !target.Placed || !class.HasObject || class.Health == progress.NotApplied {
			continue
		}
		s.applied += g.count
		switch class.Health {
		case progress.Degraded:
			keepFirst(&s.degraded, b.finding(t, g.members[0]))
		case progress.Progressing:
			keepFirst(&s.progressing, b.finding(t, g.members[0]))
		}
	}
}

func keepFirst(first **finding, candidate finding) {
	if *first == nil || candidate.compare(**first) < 0 {
		*first = &candidate
	}
}
