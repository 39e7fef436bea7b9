package placement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func TestChoicePrefersFreeNames(t *testing.T) {
	takenOn := func(names ...nameOn) step {
		return func(w *world, _ *scheduling.Placement) { w.othersHave = names }
	}
	own := func(record *workload.RecordStatus) step {
		return func(w *world, _ *scheduling.Placement) { w.ledger.SetRecord(namespaceObject("shop"), "east", record) }
	}
	policy := func(policy workload.NamespacePolicy) step {
		return func(w *world, _ *scheduling.Placement) { w.policies["east"] = policy }
	}
	taken, conflict, hashed := takenOn(nameOn{"east", "shop"}), own(failed(1, workload.ReasonConflict)), policy(workload.NamespacePolicy{})
	original := workload.NamespacePolicy{Naming: workload.NamingOriginal}
	plan := func(w *world, _ *scheduling.Placement) { w.plan() }

	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"free":                   {nil, "east=Active"},
		"another workspace's":    {[]step{taken}, "west=Active"},
		"another name":           {[]step{takenOn(nameOn{"east", "blog"})}, "east=Active"},
		"taken everywhere":       {[]step{takenOn(nameOn{"east", "shop"}, nameOn{"west", "shop"})}, "east=Active"},
		"the only match":         {[]step{taken, func(_ *world, p *scheduling.Placement) { selectRegions(p, "east") }}, "east=Active"},
		"not selected":           {[]step{taken, func(_ *world, p *scheduling.Placement) { selectTeam(p, "default") }}, "east=Active"},
		"hashed":                 {[]step{taken, hashed}, "east=Active"},
		"a system name":          {[]step{takenOn(nameOn{"east", "default"})}, "east=Active"},
		"reserved":               {[]step{taken, policy(workload.NamespacePolicy{Naming: workload.NamingOriginal, Reserved: []string{"sh*"}})}, "east=Active"},
		"its own":                {[]step{taken, own(synced(1))}, "east=Active"},
		"its own has no copy":    {[]step{taken, own(failed(1, "Forbidden"))}, "west=Active"},
		"another failure":        {[]step{own(failed(1, "Forbidden"))}, "east=Active"},
		"a conflict":             {[]step{conflict}, "west=Active"},
		"a conflict, now hashed": {[]step{conflict, hashed}, "east=Active"},
		"volumes come first":     {[]step{taken, func(w *world, _ *scheduling.Placement) { w.namespace("a"); retainOn(w, "east") }}, "east=Active"},
		"scheduled already":      {[]step{plan, taken, conflict}, "east=Active"},
		"the setting changes":    {[]step{taken, hashed, plan, policy(original)}, "east=Active"},
		"a move": {
			[]step{taken, func(w *world, p *scheduling.Placement) {
				selectRegions(p, "north")
				w.plan()
				selectRegions(p, "east", "west")
			}},
			"west=Active,north=Draining",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east", "west", "north")
			w.load["west"], w.load["north"], w.policies["east"], w.policies["west"] = 1, 2, original, original
			p := w.place("default", "east", "west")
			w.namespace("default")
			w.namespace("shop")
			for _, step := range c.steps {
				step(w, p)
			}
			w.plan()
			if diff := cmp.Diff(c.want, rolesOf(p)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestUnrecordedNamespaces(t *testing.T) {
	w := newWorld("east", "west")
	w.place("default", "east")
	w.plan()
	w.namespace("new")
	w.namespace("moved", "west")
	w.namespace("recorded", "east")
	w.ledger.SetObject(object("ConfigMap", "deleted", "c"), revision(1))
	routes := placement.NewRoutes(w.placements)
	got := [][]string{w.ledger.UnrecordedNamespaces(routes, "east"), w.ledger.UnrecordedNamespaces(routes, "west")}
	if diff := cmp.Diff([][]string{{"moved", "new"}, nil}, got); diff != "" {
		t.Error(diff)
	}
}
