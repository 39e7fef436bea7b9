package placement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

type step = func(*world, *scheduling.Placement)

type move struct{ Roles, Scheduled, Migrating string }

var badSelector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}

func TestFirstChoice(t *testing.T) {
	for name, c := range map[string]struct {
		change step
		want   move
	}{
		"least loaded": {func(w *world, _ *scheduling.Placement) { w.load["east"] = 1 }, move{"west=Active", "True", ""}},
		"by selector":  {func(w *world, p *scheduling.Placement) { w.load["east"] = 1; selectRegions(p, "north", "east") }, move{"east=Active", "True", ""}},
		"not silent":   {func(w *world, _ *scheduling.Placement) { w.load["west"], w.targets["east"].Reachable = 9, false }, move{"west=Active", "True", ""}},
		"not paused":   {func(w *world, _ *scheduling.Placement) { w.load["west"], w.targets["east"].Paused = 9, true }, move{"west=Active", "True", ""}},
		"not cordoned": {func(w *world, _ *scheduling.Placement) { w.load["west"], w.targets["east"].Unschedulable = 9, true }, move{"west=Active", "True", ""}},
		"serves it":    {func(w *world, _ *scheduling.Placement) { w.load["west"], w.unserved["east"] = 9, "Widget" }, move{"west=Active", "True", ""}},
		"none serves":  {func(w *world, p *scheduling.Placement) { selectRegions(p, "east"); w.unserved["east"] = "Widget" }, move{"", "False/NoValidTarget", ""}},
		"no match":     {func(_ *world, p *scheduling.Placement) { selectRegions(p, "north") }, move{"", "False/LocationNoMatch", ""}},
		"not bound":    {func(_ *world, p *scheduling.Placement) { p.Spec.LocationWorkspace = "root:other" }, move{"", "False/LocationNotFound", ""}},
		"no location":  {func(w *world, _ *scheduling.Placement) { clear(w.targets) }, move{"", "False/LocationNotFound", ""}},
		"bad locations": {func(_ *world, p *scheduling.Placement) {
			p.Spec.LocationSelectors = []metav1.LabelSelector{badSelector}
		}, move{"", "False/LocationInvalid", ""}},
		"bad namespaces": {
			func(_ *world, p *scheduling.Placement) { p.Spec.NamespaceSelector = &badSelector }, move{"", "False/NamespaceSelectorInvalid", ""},
		},
		"huge selector": {
			func(_ *world, p *scheduling.Placement) {
				p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
					{Key: "a", Operator: "In", Values: strings.Fields(strings.Repeat("value ", 1000))},
				}}
			}, move{"", "False/NamespaceSelectorInvalid", ""},
		},
		"still leaving it": {
			func(w *world, p *scheduling.Placement) {
				selectRegions(p, "east")
				w.access["east"] = placement.Access{State: placement.AccessEnding}
			}, move{"", "Unknown/Queued", ""},
		},
		"back to its volumes": {func(w *world, _ *scheduling.Placement) { w.load["west"] = 9; retainOn(w, "west") }, move{"west=Active", "True", ""}},
		"volumes elsewhere": {
			func(w *world, p *scheduling.Placement) { selectRegions(p, "east"); retainOn(w, "west") }, move{"", "False/VolumesHeld", ""},
		},
		"too many": {
			func(w *world, _ *scheduling.Placement) {
				for i := range 64 {
					w.place(fmt.Sprint("a", i))
				}
			}, move{"", "False/TooManyPlacements", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east", "west")
			p := w.place("default")
			w.namespace("a")
			w.ledger.SetObject(object("Widget", "a", "w"), revision(1))
			c.change(w, p)
			w.plan()
			got := briefOf(p)
			if diff := cmp.Diff(c.want, move{got.Roles, got.Scheduled, got.Migrating}); diff != "" {
				t.Error(diff)
			}
			if got.Ready == "True" {
				t.Error("it is Ready before anything is applied")
			}
		})
	}
}

func TestMoves(t *testing.T) {
	app, claim := object("Deployment", "a", "app"), object("PersistentVolumeClaim", "a", "data")
	toWest := func(_ *world, p *scheduling.Placement) { selectRegions(p, "west") }
	toEast := func(_ *world, p *scheduling.Placement) { selectRegions(p, "east") }
	anywhere := func(_ *world, p *scheduling.Placement) { selectRegions(p) }
	evict := func(w *world, _ *scheduling.Placement) { w.targets["east"].LeaveAt = w.now }
	silent := func(w *world, _ *scheduling.Placement) { w.targets["east"].Reachable = false }
	gone := func(w *world, _ *scheduling.Placement) { delete(w.targets, "east") }
	noSlot := func(w *world, _ *scheduling.Placement) { w.noSlot = true }
	onWest := func(record *workload.RecordStatus) step {
		return func(w *world, _ *scheduling.Placement) {
			w.ledger.SetRecord(namespaceObject("a"), "west", synced(1))
			w.ledger.SetRecord(app, "west", record)
		}
	}
	starting := synced(1)
	starting.Health = &workload.Health{Status: workload.HealthInProgress}
	ended := synced(1)
	ended.Health = &workload.Health{Status: workload.HealthFailed, Reason: workload.HealthReasonFinished}
	blip := func(w *world, _ *scheduling.Placement) {
		record := *starting
		record.HasRun = true
		w.ledger.SetRecord(app, "east", &record)
	}
	cleared := func(w *world, _ *scheduling.Placement) {
		w.ledger.SetRecord(app, "east", nil)
		w.ledger.SetRecord(namespaceObject("a"), "east", nil)
	}
	volume := func(w *world, _ *scheduling.Placement) { w.ledger.SetRecord(claim, "east", synced(1)) }
	setsVolume := func(w *world, _ *scheduling.Placement) {
		record := synced(1)
		record.Volumes = 1
		w.ledger.SetRecord(namespaceObject("a"), "east", record)
	}
	release := func(w *world, _ *scheduling.Placement) {
		w.ledger.SetNamespace("a", &placement.Namespace{Revision: revision(1), VolumesReleased: true})
	}
	deleted := func(_ *world, p *scheduling.Placement) { p.DeletionTimestamp = new(metav1.NewTime(start)) }
	onEast := func(record *workload.RecordStatus) step {
		return func(w *world, _ *scheduling.Placement) { w.ledger.SetRecord(app, "east", record) }
	}
	at := func(stage workload.Stage) *workload.RecordStatus {
		record := synced(1)
		record.Stage = stage
		return record
	}
	noAddress := func(stage workload.Stage) *workload.RecordStatus {
		record := at(stage)
		record.HasRun, record.Health = true, &workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonNoAddress}
		return record
	}
	rejoined := func(w *world, _ *scheduling.Placement) {
		w.targets["again"] = &placement.Target{Name: "east", UID: "again", Reachable: true}
		w.successors = map[types.UID]*placement.Target{"east": w.targets["again"]}
	}
	remade := func(_ *world, p *scheduling.Placement) { p.Status = scheduling.PlacementStatus{} }

	const both, removing = "west=Active,east=Draining", "west=Active,east=Removing"
	for name, c := range map[string]struct {
		steps []step
		want  move
	}{
		"stays where it fits":                 {[]step{anywhere, func(w *world, _ *scheduling.Placement) { w.load["east"] = 9 }}, move{"east=Active", "True", ""}},
		"stays when silent":                   {[]step{anywhere, silent}, move{"east=Active", "True", ""}},
		"stays until evictAfter":              {[]step{anywhere, func(w *world, _ *scheduling.Placement) { w.targets["east"].LeaveAt = w.now.Add(time.Second) }}, move{"east=Active", "True", ""}},
		"starts":                              {[]step{toWest}, move{both, "True", "True/NewTargetPending"}},
		"evicted":                             {[]step{anywhere, evict}, move{both, "True", "True/NewTargetPending"}},
		"nowhere to go":                       {[]step{evict}, move{"east=Active", "False/NoValidTarget", "True/NoValidTarget"}},
		"mistyped":                            {[]step{func(_ *world, p *scheduling.Placement) { selectRegions(p, "wets") }}, move{"east=Active", "False/LocationNoMatch", "True/LocationNoMatch"}},
		"queued":                              {[]step{noSlot, toWest}, move{"east=Active", "Unknown/Queued", "True/Queued"}},
		"queued by the operator":              {[]step{noSlot, anywhere, evict}, move{"east=Active", "True", "True/Queued"}},
		"refused":                             {[]step{toWest, onWest(failed(1, "Invalid"))}, move{both, "True", "True/NewTargetRefused"}},
		"refused everywhere":                  {[]step{onEast(failed(1, "Invalid")), toWest, onWest(failed(1, "Invalid"))}, move{removing, "True", "True/Removing"}},
		"refused before the old one answers":  {[]step{onEast(nil), toWest, onWest(failed(1, "Invalid"))}, move{both, "True", "True/NewTargetRefused"}},
		"refused, and the old one never will": {[]step{onEast(nil), silent, toWest, onWest(failed(1, "Invalid"))}, move{"west=Active", "True", ""}},
		"no controller has seen it":           {[]step{onEast(at(workload.StageReady)), toWest, onWest(at(workload.StageAccepted))}, move{both, "True", "True/NewTargetUnhealthy"}},
		"seen, and not ready":                 {[]step{onEast(at(workload.StageReady)), toWest, onWest(at(workload.StageObserved))}, move{both, "True", "True/NewTargetUnhealthy"}},
		"no controller anywhere":              {[]step{onEast(at(workload.StageAccepted)), toWest, onWest(at(workload.StageAccepted))}, move{removing, "True", "True/Removing"}},
		"never had an address":                {[]step{onEast(noAddress(workload.StageAccepted)), toWest, onWest(noAddress(workload.StageAccepted))}, move{removing, "True", "True/Removing"}},
		"had one once":                        {[]step{onEast(noAddress(workload.StageReady)), toWest, onWest(noAddress(workload.StageAccepted))}, move{both, "True", "True/NewTargetUnhealthy"}},
		"a syncer without stages":             {[]step{onEast(at(workload.StageReady)), toWest, onWest(synced(1))}, move{removing, "True", "True/Removing"}},
		"returns to the successor":            {[]step{setsVolume, anywhere, gone, rejoined}, move{"east=Active", "True", ""}},
		"a new Placement does too":            {[]step{setsVolume, anywhere, gone, rejoined, remade}, move{"east=Active", "True", ""}},
		"or waits for one":                    {[]step{setsVolume, anywhere, gone, remade}, move{"", "False/VolumesHeld", ""}},
		"not yet healthy":                     {[]step{toWest, onWest(starting)}, move{both, "True", "True/NewTargetUnhealthy"}},
		"never was healthy":                   {[]step{func(w *world, _ *scheduling.Placement) { w.ledger.SetRecord(app, "east", starting) }, toWest, onWest(starting)}, move{removing, "True", "True/Removing"}},
		"blip on the old target":              {[]step{toWest, blip, onWest(starting)}, move{both, "True", "True/NewTargetUnhealthy"}},
		"Job has failed":                      {[]step{toWest, blip, onWest(ended)}, move{removing, "True", "True/Removing"}},
		"retained claim holds": {
			[]step{setsVolume, func(_ *world, p *scheduling.Placement) { selectTeam(p, "mistyped") }, toWest},
			move{"east=Active", "False/VolumesHeld", "True/VolumesHeld"},
		},
		"drained":                 {[]step{toWest, onWest(synced(1))}, move{removing, "True", "True/Removing"}},
		"done":                    {[]step{toWest, onWest(synced(1)), cleared}, move{"west=Active", "True", ""}},
		"old target silent":       {[]step{silent, toWest, onWest(synced(1))}, move{"west=Active", "True", ""}},
		"old target gone":         {[]step{anywhere, gone}, move{"west=Active", "True", ""}},
		"gone with nowhere to go": {[]step{gone}, move{"", "False/LocationNoMatch", ""}},
		"turns back":              {[]step{toWest, noSlot, toEast}, move{"east=Active,west=Draining", "True", "True/NewTargetPending"}},
		"waits to turn back":      {[]step{toWest, onWest(synced(1)), toEast}, move{removing, "Unknown/Queued", "True/Queued"}},
		"claim holds":             {[]step{volume, toWest}, move{"east=Active", "False/VolumesHeld", "True/VolumesHeld"}},
		"set's claim holds":       {[]step{setsVolume, anywhere, silent, evict}, move{"east=Active", "False/VolumesHeld", "True/VolumesHeld"}},
		"claim holds when gone":   {[]step{volume, anywhere, gone}, move{"east=Active", "False/VolumesHeld", "True/VolumesHeld"}},
		"late claim holds":        {[]step{toWest, setsVolume, onWest(synced(1))}, move{both, "True", "True/VolumesHeld"}},
		"released":                {[]step{setsVolume, toWest, release, onWest(synced(1))}, move{removing, "True", "True/Removing"}},
		"deleted":                 {[]step{deleted}, move{"east=Removing", "False/Deleting", ""}},
		"deleted and cleared":     {[]step{deleted, cleared}, move{"", "False/Deleting", ""}},
		"deleted while silent":    {[]step{silent, deleted}, move{"", "False/Deleting", ""}},
		"workspace deleted":       {[]step{func(w *world, _ *scheduling.Placement) { w.deleted = true }}, move{"", "False/Deleting", ""}},
		"blind hub moves nothing": {
			[]step{func(w *world, _ *scheduling.Placement) { w.obstacle = &placement.Obstacle{Reason: "ViewIncomplete"} }, toWest},
			move{"east=Active", "Unknown/ViewIncomplete", ""},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east", "west")
			p := w.place("default", "east")
			w.plan()
			w.namespace("a", "east")
			w.ledger.SetObject(app, revision(1))
			w.ledger.SetRecord(app, "east", synced(1))
			for _, step := range c.steps {
				step(w, p)
				w.plan()
			}
			got := briefOf(p)
			if diff := cmp.Diff(c.want, move{got.Roles, got.Scheduled, got.Migrating}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestChoiceIsEvenAndStable(t *testing.T) {
	choose := func(countLoad bool) map[types.UID]int {
		w, chosen := newWorld("a", "b", "c"), map[types.UID]int{}
		for i := range 300 {
			w.placements = nil
			p := w.place(fmt.Sprint("p", i))
			w.plan()
			if chosen[p.Status.Targets[0].UID]++; countLoad {
				w.load = chosen
			}
		}
		return chosen
	}
	if diff := cmp.Diff(map[types.UID]int{"a": 100, "b": 100, "c": 100}, choose(true)); diff != "" {
		t.Error(diff)
	}
	ties := choose(false)
	if diff := cmp.Diff(ties, choose(false)); diff != "" || min(ties["a"], ties["b"], ties["c"]) < 70 {
		t.Errorf("ties went %v, and then\n%s", ties, diff)
	}
}

func TestInvalidSelectorLeavesTheLastOneInForce(t *testing.T) {
	w := newWorld("east")
	p := w.place("default")
	selectTeam(p, "a")
	w.plan()
	p.Spec.NamespaceSelector = &badSelector
	w.plan()
	routes := placement.NewRoutes(w.placements)
	if !routes.Assign("east", map[string]string{"team": "a"}).Placed() || routes.Assign("east", nil).Placed() {
		t.Errorf("the selector in force is %v", p.Status.NamespaceSelector)
	}
}

func TestTargetsThatNeverTookOverMakeRoom(t *testing.T) {
	w := newWorld("a", "b", "c", "d", "e")
	p := w.place("default")
	w.namespace("ns", "a")
	for _, region := range []string{"a", "b", "c", "d", "e", "e"} {
		selectRegions(p, region)
		w.plan()
	}
	if diff := cmp.Diff("e=Active,d=Draining,b=Draining,a=Draining", rolesOf(p)); diff != "" {
		t.Error(diff)
	}
}

func retainOn(w *world, target types.UID) {
	w.ledger.SetRecord(namespaceObject("a"), target, &workload.RecordStatus{State: workload.StateRetained, ObservedRevision: revision(1), Volumes: 1})
}

func TestLeftovers(t *testing.T) {
	w := newWorld("east")
	for _, name := range []string{"a", "empty", "offline", "released"} {
		w.namespace(name, "east")
	}
	withVolume := synced(1)
	withVolume.Volumes = 1
	for _, name := range []string{"offline", "released", "deleted"} {
		w.ledger.SetRecord(namespaceObject(name), "east", withVolume)
	}
	retainOn(w, "east")
	w.ledger.SetNamespace("released", &placement.Namespace{Revision: revision(1), VolumesReleased: true})
	w.ledger.SetRecord(object("ConfigMap", "offline", "c"), "east", synced(1))

	want := placement.Leftovers{Objects: []string{"offline"}, Namespaces: []string{"deleted", "empty", "released"}, Unmarked: []string{"offline"}}
	if diff := cmp.Diff(want, w.ledger.Leftovers("east", true)); diff != "" {
		t.Error(diff)
	}
	want.Namespaces, want.Unmarked = []string{"a", "deleted", "empty", "offline", "released"}, nil
	if diff := cmp.Diff(want, w.ledger.Leftovers("east", false)); diff != "" {
		t.Errorf("with none to stay:\n%s", diff)
	}
}

func TestTakenOver(t *testing.T) {
	w := newWorld("east")
	for _, name := range []string{"started", "held", "untouched"} {
		w.ledger.SetRecord(namespaceObject(name), "gone", &workload.RecordStatus{State: workload.StateRetained, Volumes: 1})
	}
	w.ledger.SetRecord(namespaceObject("started"), "east", synced(1))
	w.ledger.SetRecord(namespaceObject("held"), "east", &workload.RecordStatus{State: workload.StateFailed})
	if diff := cmp.Diff([]string{"started"}, w.ledger.TakenOver("gone", "east")); diff != "" {
		t.Error(diff)
	}
}

func TestNoSelectorLeavesKubeSystemOut(t *testing.T) {
	for _, selector := range []*metav1.LabelSelector{nil, {}} {
		w := newWorld("east")
		w.place("default").Spec.NamespaceSelector = selector
		w.plan()
		for name, want := range map[string]bool{"default": true, "kube-system": false} {
			if got := placement.NewRoutes(w.placements).Assign("east", map[string]string{"kubernetes.io/metadata.name": name}).Placed(); got != want {
				t.Errorf("with the selector %v, %s is placed: %v", selector, name, got)
			}
		}
	}
}
