package placement

import (
	"cmp"
	"maps"
	"slices"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
)

const (
	maxListedErrors = 10
	// Reasons are an open set, and a status is bounded.
	maxReasons = 32
)

// errorSet counts errors, and keeps the first few of each sort.
type errorSet struct {
	byReason map[workload.Reason]int32
	first    map[errorClass][]rankedRecord
}

type errorClass struct {
	stale, passing bool
	reason         workload.Reason
}

// compare puts the errors that someone must act on now first.
func (s errorClass) compare(other errorClass) int {
	return cmp.Or(compareBool(s.stale, other.stale), compareBool(s.passing, other.passing), cmp.Compare(s.reason, other.reason))
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

func (e *errorSet) add(b *namespaceLedger, t *tally, c progress.Record, stale bool) {
	if e.first == nil {
		e.byReason, e.first = map[workload.Reason]int32{}, map[errorClass][]rankedRecord{}
	}
	g := t.classes[c]
	e.byReason[c.Reason] += g.count

	sort := errorClass{stale, !c.NeedsActor, c.Reason}
	first := e.first[sort]
	for _, r := range g.members {
		f := b.rankedRecord(t, r)
		at, _ := slices.BinarySearchFunc(first, f, rankedRecord.compare)
		if at == maxListedErrors {
			break
		}
		first = slices.Insert(first[:min(len(first), maxListedErrors-1)], at, f)
	}
	e.first[sort] = first
}

// list takes one error of each sort in turn, so a rare reason is not crowded out.
func (e *errorSet) list() []scheduling.ObjectError {
	var list []scheduling.ObjectError
	sorts := slices.SortedFunc(maps.Keys(e.first), errorClass.compare)
	for round := range maxListedErrors {
		for _, sort := range sorts {
			if round >= len(e.first[sort]) || len(list) == maxListedErrors {
				continue
			}
			f := e.first[sort][round]
			list = append(list, scheduling.ObjectError{
				Object:    f.object,
				Operation: workload.Operation(clip(string(f.record.Error.Operation), 64)),
				Reason:    f.record.Error.Reason,
				Actor:     workload.Actor(clip(string(f.record.Error.Actor), 64)),
				Message:   clip(f.record.Error.Message, workload.MaxMessageBytes),
				Since:     f.record.Error.Since,
				Stale:     sort.stale,
			})
		}
	}
	return list
}

func (e *errorSet) summary(listed int) *scheduling.ErrorSummary {
	if len(e.byReason) == 0 {
		return nil
	}
	summary := &scheduling.ErrorSummary{ErrorCountAfterTruncation: int32(listed), ByReason: CountReasons(e.byReason)}
	slices.SortFunc(summary.ByReason, func(a, b workload.ReasonCount) int { return cmp.Compare(a.Reason, b.Reason) })
	for _, count := range e.byReason {
		summary.TotalCount += count
	}
	summary.Truncated = summary.TotalCount > summary.ErrorCountAfterTruncation
	return summary
}

// CountReasons lists counts by reason, commonest first. Past 32 reasons, the
// rarest are counted as Unknown, so the sum stays exact.
func CountReasons(byReason map[workload.Reason]int32) []workload.ReasonCount {
	var counts []workload.ReasonCount
	for reason, count := range byReason {
		counts = append(counts, workload.ReasonCount{Reason: reason, Count: count})
	}
	slices.SortFunc(counts, func(a, b workload.ReasonCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	if len(counts) <= maxReasons {
		return counts
	}
	folded := map[workload.Reason]int32{}
	for i, count := range counts {
		if i >= maxReasons-1 {
			count.Reason = workload.ReasonUnknown
		}
		folded[count.Reason] += count.Count
	}
	return CountReasons(folded)
}
