package placement

import (
	"cmp"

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
	warnings   warningSet

	applied, unhealthy    int32
	degraded, progressing *rankedRecord // the first of each

	// retained names the unwanted namespaces that stay for their volumes.
	retained []string
	// retainedClaims names the wanted namespaces that have volumes of claims that are gone or skipped.
	retainedClaims []string
}

// rankedRecord is a record, with its place in the order in which status names objects.
type rankedRecord struct {
	since     int64
	namespace string
	objectKey objectKey
	object    workload.ObjectReference
	record    *workload.RecordStatus
}

func (f rankedRecord) compare(other rankedRecord) int {
	return cmp.Or(cmp.Compare(f.since, other.since), cmp.Compare(f.namespace, other.namespace), f.objectKey.compare(other.objectKey))
}

func (b *namespaceLedger) rankedRecord(t *tally, r ranked) rankedRecord {
	return rankedRecord{r.since, b.name, r.objectKey, b.reference(r.objectKey), t.records[r.objectKey]}
}

var noRecords = newTally()

// add adds a namespace that belongs on the target, or whose copies must leave it.
func (s *summary) add(b *namespaceLedger, t *tally, assignment Assignment) {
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
		if target.Placed && class.Warning != progress.NoWarning {
			s.warnings.add(b, t, class)
		}
		if result.State == workload.StateRetained && target.Placed {
			s.retainedClaims = append(s.retainedClaims, b.name)
		} else if result.State == workload.StateRetained {
			s.retained = append(s.retained, b.name)
		}
		if !target.Placed || !class.HasObject || class.Health == progress.NotApplied {
			continue
		}
		s.applied += g.count
		switch class.Health {
		case progress.Degraded:
			s.unhealthy += g.count
			keepFirst(&s.degraded, b.rankedRecord(t, g.members[0]))
		case progress.Progressing:
			keepFirst(&s.progressing, b.rankedRecord(t, g.members[0]))
		}
	}
}

func keepFirst(first **rankedRecord, candidate rankedRecord) {
	if *first == nil || candidate.compare(**first) < 0 {
		*first = &candidate
	}
}
