package placement_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func TestLimits(t *testing.T) {
	excluding := func(count int, value string) step {
		return func(_ *world, p *scheduling.Placement) {
			p.Generation++
			p.Spec.LocationSelectors = []metav1.LabelSelector{{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "a", Operator: metav1.LabelSelectorOpNotIn, Values: slices.Repeat([]string{value}, count)},
			}}}
		}
	}
	edit := func(_ *world, p *scheduling.Placement) { p.Generation++ }
	unscheduled := func(_ *world, p *scheduling.Placement) {
		meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{
			Type: scheduling.ConditionScheduled, Status: metav1.ConditionFalse, Reason: scheduling.ReasonNoValidTarget,
		})
	}
	nothing := func(*world, *scheduling.Placement) {}
	toWest := func(w *world, p *scheduling.Placement) { w.noSlot = true; selectRegions(p, "west") }
	type pass struct {
		change        step
		selectorBytes int
		atMoveLimit   bool
	}
	const placed = "Placed on east, in the Location east"
	const tooLarge = "spec.locationSelectors[0] is invalid: it has 5013 bytes, and the limit is 4096. The copies stay on east"
	large, raised := excluding(1000, "abc"), 8192
	for name, c := range map[string]struct {
		passes []pass
		want   string
	}{
		"a large selector": {[]pass{{change: large}}, tooLarge},
		"stays refused":    {[]pass{{change: large}, {change: nothing}}, tooLarge},
		"15,000 invalid values": {
			[]pass{{change: excluding(15_000, "!")}},
			"spec.locationSelectors[0] is invalid: it has 45014 bytes, and the limit is 4096. The copies stay on east",
		},
		"a higher limit":             {[]pass{{change: large}, {change: nothing, selectorBytes: raised}}, placed},
		"scheduled before the limit": {[]pass{{change: large, selectorBytes: raised}, {change: nothing}, {change: nothing}}, placed},
		"and without a target for a time": {
			[]pass{{change: large, selectorBytes: raised}, {change: unscheduled}, {change: nothing}}, placed,
		},
		"and edited since": {[]pass{{change: large, selectorBytes: raised}, {change: edit}}, tooLarge},
		"others' moves":    {[]pass{{change: toWest}}, "The move waits for others to finish"},
		"its own moves":    {[]pass{{change: toWest, atMoveLimit: true}}, "The move waits: this workspace is at its limit of moves at once"},
	} {
		w := newWorld("east", "west")
		p := w.place("default", "east")
		w.plan()
		for _, pass := range c.passes {
			pass.change(w, p)
			workspace := w.workspace()
			workspace.MaxSelectorBytes, workspace.AtMoveLimit = pass.selectorBytes, pass.atMoveLimit
			p.Status = placement.Plan(p, workspace, w, w.now)
		}
		got := []string{rolesOf(p), meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionScheduled).Message}
		if diff := cmp.Diff([]string{"east=Active", c.want}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
