package placement_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

func TestPacer(t *testing.T) {
	w := newWorld("east")
	p, app := w.place("default"), object("ConfigMap", "a", "app")
	status := func(change func()) *scheduling.PlacementStatus {
		change()
		w.plan()
		return p.Status.DeepCopy()
	}
	w.plan()
	green := status(func() { w.namespace("a", "east") })
	moreGreen := status(func() { w.namespace("b", "east") })
	pending := status(func() { w.ledger.SetObject(app, revision(1)) })
	red := status(func() { w.ledger.SetRecord(app, "east", failed(1, "Invalid")) })
	fixing := status(func() { w.ledger.SetObject(app, revision(2)) })

	type ask struct {
		at           time.Duration
		stored, next *scheduling.PlacementStatus
	}
	result, work, counts := ask{0, pending, red}, ask{0, moreGreen, pending}, ask{0, green, moreGreen}
	fix := ask{0, red, fixing}
	healthy := func(status *scheduling.PlacementStatus, is metav1.ConditionStatus) *scheduling.PlacementStatus {
		status = status.DeepCopy()
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{Type: scheduling.ConditionHealthy, Status: is})
		return status
	}
	healthyOnTarget, fixingOnTarget := red.DeepCopy(), fixing.DeepCopy()
	healthyOnTarget.Targets[0].Conditions = healthy(&scheduling.PlacementStatus{}, metav1.ConditionTrue).Conditions
	fixingOnTarget.Targets[0].Conditions = healthy(&scheduling.PlacementStatus{}, metav1.ConditionUnknown).Conditions
	at := func(d time.Duration, a ask) ask { a.at = d; return a }
	for name, c := range map[string]struct {
		asks []ask
		want []string
	}{
		"no change":                       {[]ask{{0, red, red}}, []string{"0s"}},
		"four at once, then one":          {[]ask{result, result, result, result, result, at(time.Second, result), at(time.Second, result)}, []string{"write", "write", "write", "write", "1s", "write", "1s"}},
		"last is kept for result":         {[]ask{work, work, work, work, result, work}, []string{"write", "write", "write", "1s", "write", "2s"}},
		"never more than four":            {[]ask{result, at(time.Hour, work), at(time.Hour, work), at(time.Hour, work), at(time.Hour, work)}, []string{"write", "write", "write", "write", "1s"}},
		"green ends at once":              {[]ask{work}, []string{"write"}},
		"so does Healthy alone":           {[]ask{{0, healthy(red, metav1.ConditionTrue), healthy(fixing, metav1.ConditionUnknown)}}, []string{"write"}},
		"and a target's own":              {[]ask{{0, healthyOnTarget, fixingOnTarget}}, []string{"write"}},
		"a fix waits for its result":      {[]ask{fix, at(30*time.Millisecond, fix), at(40*time.Millisecond, result), at(time.Second, fix)}, []string{"100ms", "70ms", "write", "100ms"}},
		"but not for long":                {[]ask{fix, at(100*time.Millisecond, fix)}, []string{"100ms", "write"}},
		"nor on top of the bucket's wait": {[]ask{result, result, result, result, fix, at(2*time.Second, fix)}, []string{"write", "write", "write", "write", "2s", "write"}},
		"counts wait":                     {[]ask{counts, at(2*time.Second, counts), at(5*time.Second, counts), at(6*time.Second, counts)}, []string{"5s", "3s", "write", "5s"}},
		"result does not wait":            {[]ask{counts, result}, []string{"5s", "write"}},
		"counts are spread once":          {[]ask{counts, at(time.Minute, counts), at(61*time.Second, counts), at(63*time.Second, counts)}, []string{"5s", "3s", "2s", "write"}},
		"an overtaken turn is kept": {
			[]ask{counts, at(10*time.Minute, counts), at(601*time.Second, result), at(602*time.Second, counts), at(607*time.Second, counts), at(630*time.Second, counts)},
			[]string{"5s", "30s", "write", "5s", "23s", "write"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The fleet is busy from its first minute on.
			pacer := placement.Pacer{Spread: func(now time.Time) time.Duration { return 3 * time.Second * (now.Sub(start) / time.Minute) }}
			var got []string
			for _, a := range c.asks {
				if write, wait := pacer.Admit(a.stored, a.next, start.Add(a.at)); write {
					got = append(got, "write")
				} else {
					got = append(got, fmt.Sprint(wait))
				}
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNoConditionTrailsByMoreThanTwoSeconds(t *testing.T) {
	w := newWorld("east")
	p, app := w.place("default"), object("ConfigMap", "a", "app")
	w.plan()
	var statuses []*scheduling.PlacementStatus
	for _, change := range []func(){
		func() { w.namespace("a", "east") },
		func() { w.ledger.SetObject(app, revision(1)) },
		func() { w.ledger.SetRecord(app, "east", failed(1, "Invalid")) },
		func() { w.ledger.SetObject(app, revision(2)) },
	} {
		change()
		w.plan()
		statuses = append(statuses, p.Status.DeepCopy())
	}

	random := rand.New(rand.NewPCG(1, 2))
	var pacer placement.Pacer
	var longest time.Duration
	stored, next, now, behindSince := statuses[0], statuses[0], start, start
	for range 20_000 {
		if next == stored {
			behindSince = now
		}
		if random.IntN(2) == 0 {
			next = statuses[random.IntN(len(statuses))]
		}
		write, wait := pacer.Admit(stored, next, now)
		if write {
			stored, longest = next, max(longest, now.Sub(behindSince))
		}
		// The hub asks again when it is told to, or at the next change.
		now = now.Add(workers.Sooner(wait, time.Duration(1+random.IntN(300))*time.Millisecond))
	}
	if longest > 2*time.Second || longest < time.Second {
		t.Errorf("the longest wait was %v, want between 1 s and 2 s", longest)
	}
}
