package retire

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

func TestWhetherAPlacementHasSomewhereToGo(t *testing.T) {
	type world struct {
		spec     scheduling.PlacementSpec
		location scheduling.Location
		other    workload.SyncTarget
	}
	now := time.Unix(1e9, 0)
	at := func(d time.Duration) *metav1.Time { return &metav1.Time{Time: now.Add(d)} }
	in := func(region string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{"region": region}}
	}
	invalid := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "region", Operator: "Near"}}}
	selecting := func(selectors ...metav1.LabelSelector) func(*world) {
		return func(w *world) { w.spec.LocationSelectors = selectors }
	}
	for name, c := range map[string]struct {
		change func(*world)
		want   bool
	}{
		"no selector":                    {selecting(), true},
		"one alternative matches":        {selecting(in("east"), in("west")), true},
		"none matches":                   {selecting(in("east")), false},
		"one alternative is invalid":     {selecting(in("west"), invalid), false},
		"the Location selects others":    {func(w *world) { w.location.Spec.InstanceSelector = new(in("east")) }, false},
		"the Location is invalid":        {func(w *world) { w.location.Spec.InstanceSelector = &invalid }, false},
		"the only target is the leaving": {func(w *world) { w.other.UID = "leaving" }, false},
		"silent":                         {func(w *world) { w.other.Status.Conditions = nil }, false},
		"unschedulable":                  {func(w *world) { w.other.Spec.Unschedulable = true }, false},
		"paused":                         {func(w *world) { w.other.Spec.Paused = true }, false},
		"evicting":                       {func(w *world) { w.other.Spec.EvictAfter = at(0) }, false},
		"evicted later":                  {func(w *world) { w.other.Spec.EvictAfter = at(time.Hour) }, true},
		"deleted before its eviction":    {func(w *world) { w.other.Spec.EvictAfter, w.other.DeletionTimestamp = at(time.Hour), at(0) }, false},
	} {
		west := metav1.ObjectMeta{UID: "other", Labels: in("west").MatchLabels}
		w := world{location: scheduling.Location{ObjectMeta: west}, other: workload.SyncTarget{ObjectMeta: west}}
		w.other.Status.Conditions = []metav1.Condition{{Type: workload.HeartbeatHealthy, Status: metav1.ConditionTrue}}
		c.change(&w)
		if got := openLocationsAmong([]scheduling.Location{w.location}, []workload.SyncTarget{w.other}, "leaving", now).selectedBy(&w.spec); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
