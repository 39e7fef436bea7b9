package placement_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func warningOf(status scheduling.PlacementStatus) string {
	if c := meta.FindStatusCondition(status.Conditions, scheduling.ConditionWarning); c != nil {
		return c.Message
	}
	return ""
}

// warn adds a ConfigMap to the namespace a, with a record that has warnings.
func (w *world) warn(name string, target types.UID, record *workload.RecordStatus, warnings ...string) {
	record.Warnings = warnings
	w.ledger.SetObject(object("ConfigMap", "a", name), revision(1))
	w.ledger.SetRecord(object("ConfigMap", "a", name), target, record)
}

func TestWarning(t *testing.T) {
	const (
		ready, warning = scheduling.ConditionReady, scheduling.ConditionWarning
		old            = "Warning: ConfigMap a/m on east: old field"
	)
	m := object("ConfigMap", "a", "m")
	another := func(record *workload.RecordStatus, warnings ...string) step {
		return func(w *world, _ *scheduling.Placement) { w.warn("z", "east", record, warnings...) }
	}
	replaced := func(edit func(*workload.RecordStatus), warnings ...string) step {
		record := synced(1)
		edit(record)
		return func(w *world, _ *scheduling.Placement) { w.warn("m", "east", record, warnings...) }
	}
	moving := func(warnings ...string) step {
		return func(w *world, p *scheduling.Placement) {
			selectRegions(p, "west")
			w.plan()
			w.warn("m", "west", synced(1), warnings...)
		}
	}
	degraded := synced(1)
	degraded.Health.Status = workload.HealthFailed

	// Shown is the condition whose message "kubectl get" shows.
	type result struct{ Message, Shown string }
	for name, c := range map[string]struct {
		change step
		want   result
	}{
		"one":       {func(*world, *scheduling.Placement) {}, result{old, warning}},
		"two":       {another(synced(1), "b", "c"), result{old + " (1 other object there has warnings)", warning}},
		"DNS first": {another(synced(1), "b", "DNS: c"), result{"Warning: ConfigMap a/z on east: DNS: c (1 other object there has warnings)", warning}},
		"one line":  {replaced(func(*workload.RecordStatus) {}, "old\nfield"), result{old, warning}},
		"long": {
			func(w *world, _ *scheduling.Placement) {
				w.warn("b", "east", synced(1), strings.Repeat("x", 1024))
				w.warn("c", "east", synced(1), "c")
			}, result{"Warning: ConfigMap a/b on east: " + strings.Repeat("x", 925) + "... (2 other objects there have warnings)", warning},
		},
		"cleared":           {replaced(func(*workload.RecordStatus) {}), result{"", ready}},
		"retained":          {replaced(func(r *workload.RecordStatus) { r.State = workload.StateRetained }, "old field"), result{"", ready}},
		"an earlier object": {replaced(func(r *workload.RecordStatus) { r.ObservedRevision = "v1:earlier:r1" }, "old field"), result{"", ready}},
		"deleted":           {func(w *world, _ *scheduling.Placement) { w.ledger.SetObject(m, "") }, result{"", ready}},
		"deselected":        {func(_ *world, p *scheduling.Placement) { selectTeam(p, "b") }, result{"", ready}},
		"another Placement's": {
			func(w *world, p *scheduling.Placement) { w.place("other", "east"); selectTeam(p, "b") }, result{"", ready},
		},
		"edited":                 {func(w *world, _ *scheduling.Placement) { w.ledger.SetObject(m, revision(2)) }, result{old, warning}},
		"another has failed":     {another(failed(1, "Invalid")), result{old, ready}},
		"another is not running": {another(degraded), result{old, ready}},
		"silent":                 {func(w *world, _ *scheduling.Placement) { w.targets["east"].Reachable = false }, result{old, ready}},
		"on the old target":      {moving(), result{old, ready}},
		"on both targets":        {moving("new"), result{"Warning: ConfigMap a/m on west: new", ready}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld("east", "west")
			p := w.place("default", "east")
			w.plan()
			w.namespace("a", "east")
			w.warn("m", "east", synced(1), "old field")
			w.plan()
			c.change(w, p)
			w.plan()
			w.plan()
			if diff := cmp.Diff(c.want, result{warningOf(p.Status), p.Status.Conditions[0].Type}); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(p.Status, placement.Plan(p, w.workspace(), w, w.now.Add(time.Hour))); diff != "" {
				t.Errorf("it is not at rest:\n%s", diff)
			}
		})
	}
}

func TestWarningChangesNothingElse(t *testing.T) {
	statusWith := func(warnings ...string) scheduling.PlacementStatus {
		w := newWorld("east")
		p := w.place("default")
		w.namespace("a", "east")
		w.warn("m", "east", synced(1), warnings...)
		w.plan()
		return p.Status
	}
	want := statusWith()
	want.Conditions = slices.Insert(want.Conditions, 0, metav1.Condition{
		Type: "Warning", Status: "True", Reason: "ObjectWarning", Message: "Warning: ConfigMap a/m on east: old field",
		ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(start),
	})
	if diff := cmp.Diff(want, statusWith("old field")); diff != "" {
		t.Error(diff)
	}
}

func TestCountOfWarningsWaitsLikeOtherCounts(t *testing.T) {
	w := newWorld("east")
	p := w.place("default")
	w.namespace("a", "east")
	w.plan()
	var waits []time.Duration
	for _, name := range []string{"m", "n", "o", "b"} {
		stored := p.Status
		w.warn(name, "east", synced(1), "old field")
		w.plan()
		_, wait := new(placement.Pacer).Admit(&stored, &p.Status, w.now)
		waits = append(waits, wait)
	}
	if diff := cmp.Diff([]time.Duration{0, 5 * time.Second, 5 * time.Second, 0}, waits); diff != "" {
		t.Error(diff)
	}
}
