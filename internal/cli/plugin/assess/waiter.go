package assess

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/records"
)

// waiter builds a Verdict, in which each item and each remark appears once.
type waiter struct {
	*view
	verdict Verdict
	counted map[pair]bool
}

type pair struct {
	object snapshot.Ref
	target types.UID
}

// unplaced ends the wait, once the hub has answered every Placement.
func (w *waiter) unplaced(ref snapshot.Ref, why string) {
	settled := true
	for _, p := range w.placements {
		if !p.current() && p.DeletionTimestamp == nil {
			settled = false
			w.check(p)
		}
	}
	if settled {
		w.verdict.Impossible.add(ref, why)
	}
}

// check notes a Placement's obstacle. Most pass without an edit, as targets come and go.
func (w *waiter) check(p parsedPlacement) {
	switch cause, _ := p.obstacle(); {
	case cause == nil:
	case cause.Reason == scheduling.ReasonLocationInvalid, cause.Reason == scheduling.ReasonNamespaceSelectorInvalid:
		w.verdict.Impossible.add(p.ref(), cause.String())
	default:
		w.verdict.Obstacles.add(p.ref(), cause.String())
	}
}

// await waits on what a Placement reports of some objects on its Active targets.
// What stays there only for its volumes is at rest, unless it was named.
func (w *waiter) await(p parsedPlacement, refs []snapshot.Ref, named bool) {
	if w.check(p); !p.current() {
		// Its targets answer an earlier spec, and so would their failures.
		return
	}
	outstanding := len(w.verdict.Outstanding)
	for _, target := range p.active() {
		for _, ref := range refs {
			item, reported := w.item(p, target, ref)
			if !reported && named {
				item, reported = Item{Object: ref, Target: target.Name, State: workload.StatePending}, true
			}
			if key := (pair{ref, target.UID}); reported && (named || item.State != workload.StateRetained) && !w.counted[key] {
				w.counted[key] = true
				w.verdict.add(item)
			}
		}
	}
	for _, note := range p.notes() {
		if note.Reason == scheduling.ReasonTargetPaused && len(w.verdict.Outstanding) > outstanding {
			w.verdict.Obstacles.add(p.ref(), note.String())
		}
	}
}

// byRecords waits on an object wherever it has a record.
func (w *waiter) byRecords(ref snapshot.Ref) {
	if w.counted[pair{object: ref}] {
		return
	}
	w.counted[pair{object: ref}] = true
	items := slices.DeleteFunc(w.recorded(ref), func(item Item) bool { return item.State == workload.StateRetained })
	if len(items) == 0 && w.revision(ref, nil) != "" {
		items = []Item{{Object: ref, State: workload.StatePending}}
	}
	for _, item := range items {
		w.verdict.add(item)
		if kind, _ := w.Kinds.ByKind(ref.GroupKind); item.Target == "" && kind.Sync == catalog.Presumed && !w.everRecorded(ref) {
			w.verdict.Obstacles.add(snapshot.Ref{}, "no "+kind.Kind+" has a record yet, and you may not see whether that kind is synced")
		}
	}
}

func (w *waiter) everRecorded(ref snapshot.Ref) bool {
	return slices.ContainsFunc(w.Records, func(r *records.Record) bool { return snapshot.RefOf(r.Object).GroupKind == ref.GroupKind })
}

func (w *waiter) allRecorded() {
	for _, ref := range w.covered {
		w.byRecords(ref)
	}
	if len(w.verdict.Done)+len(w.verdict.Outstanding)+len(w.verdict.Failed) == 0 {
		w.verdict.Obstacles.add(snapshot.Ref{}, "there is no record yet")
	}
}
