package assess

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// Wait says how a wait stands.
func Wait(s *snapshot.Snapshot, query Query) Verdict {
	w := &waiter{
		view:    newView(s),
		verdict: Verdict{Goal: query.Goal, Strict: query.Strict, RecordsOnly: s.RecordsOnly, Forbidden: s.Forbidden, Unchecked: s.Unchecked},
		counted: map[pair]bool{},
	}
	switch {
	case s.Behind != "":
		// What was last seen can decide nothing, either way.
		w.verdict.Obstacles.add(snapshot.Ref{}, s.Behind)
	case query.Selector != nil:
		w.labelled(query.Selector)
	case len(query.Objects) == 0:
		w.everything()
	default:
		for _, ref := range query.Objects {
			switch skip := query.Skipped[ref]; {
			case ref.GroupKind == snapshot.PlacementKind:
				w.placement(ref)
			case skip != placement.NotSkipped && !s.Sees(ref):
				w.verdict.Ignored.add(ref, skipMessages[skip])
			default:
				w.object(ref, query.Manifest)
			}
		}
	}
	return w.verdict
}

func (w *waiter) everything() {
	if w.RecordsOnly {
		w.allRecorded()
		return
	}
	placements := slices.DeleteFunc(slices.Clone(w.placements), func(p parsedPlacement) bool { return !w.selectsAny(p) })
	for _, p := range placements {
		w.await(p, w.covered, false)
	}
	switch {
	case len(placements) > 0:
	case w.Namespace != "":
		w.unplaced(snapshot.Ref{}, "no Placement selects the namespace "+w.Namespace)
	default:
		w.unplaced(snapshot.Ref{}, `no Placement selects any namespace; "kubectl placement bind" creates one`)
	}
}

func (w *waiter) placement(ref snapshot.Ref) {
	switch p, found := w.placementNamed(ref.Name); {
	case w.RecordsOnly:
		w.allRecorded()
	case !found:
		w.verdict.Impossible.add(ref, "it does not exist")
	case p.DeletionTimestamp != nil:
		w.verdict.Impossible.add(ref, "it is being deleted")
	default:
		if obstacle, _ := p.obstacle(); obstacle == nil && !w.selectsAny(p) {
			w.verdict.Impossible.add(ref, w.noNamespace())
		}
		w.await(p, w.covered, false)
	}
}

func (w *waiter) labelled(selector labels.Selector) {
	matched := false
	for _, ref := range w.covered {
		object, exists := w.Objects[ref]
		if exists && ref.Namespace != "" && selector.Matches(labels.Set(object.Labels)) {
			_, excluded := w.excluded(ref)
			matched = matched || !excluded
			w.object(ref, true)
		}
	}
	if !matched {
		w.verdict.Impossible.add(snapshot.Ref{}, "no synced object matches "+selector.String())
	}
}

// object waits on one object. If optional, it may be one that is never copied.
func (w *waiter) object(ref snapshot.Ref, optional bool) {
	unwanted := &w.verdict.Impossible
	if optional {
		unwanted = &w.verdict.Ignored
	}
	_, exists := w.Objects[ref]
	_, live := w.namespace(ref.Home())
	_, namespaceExists := w.Objects[snapshot.NamespaceRef(ref.Home())]
	switch cause, excluded := w.excluded(ref); {
	case excluded:
		unwanted.add(ref, cause.Message)
	case ref.GroupKind == snapshot.NamespaceKind && !w.Sees(ref):
		unwanted.add(ref, "you may not read its record")
	case w.Sees(ref) && !exists:
		w.verdict.Impossible.add(ref, "it does not exist")
	case w.RecordsOnly:
		w.byRecords(ref)
	case !namespaceExists:
		w.verdict.Obstacles.add(ref, "its namespace is not there")
	case !live:
		w.verdict.Impossible.add(ref, "the namespace is being deleted")
	default:
		placements := w.selectors(ref.Home())
		for _, p := range placements {
			w.await(p, []snapshot.Ref{ref}, true)
		}
		if len(placements) == 0 {
			w.unplaced(ref, notSelected.Message)
		}
	}
}
