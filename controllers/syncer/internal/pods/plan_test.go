package pods

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/provider"
)

func podKey(name string) Key { return Key{provider.Pods, "shop", name} }

func TestPlanOrdersWrites(t *testing.T) {
	same, changed, other := Marks{"a", "1"}, Marks{"a", "2"}, Marks{"b", "1"}
	set := Key{provider.ReplicaSets, "shop", "set"}
	wanted := map[Key]Wanted{
		podKey("resting"): {same, true}, podKey("new"): {same, false}, podKey("changed"): {changed, false}, podKey("replaced"): {other, false},
		podKey("z-failing"): {same, true}, set: {same, false},
	}
	stored := map[Key]*Stored{podKey("resting"): {Marks: same}, podKey("changed"): {Marks: same}, podKey("replaced"): {Marks: same}, podKey("gone"): {Marks: same}}
	want := []Write{
		{set, Create, true}, {podKey("z-failing"), Create, true},
		{podKey("changed"), Update, false}, {podKey("gone"), Delete, false}, {podKey("replaced"), Delete, false}, {podKey("new"), Create, false},
	}
	if diff := cmp.Diff(want, Plan(wanted, stored)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlanComesToRestWithinItsLimit(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		marks := func() Marks { return Marks{fmt.Sprint(random.IntN(2)), fmt.Sprint(random.IntN(2))} }
		wanted, stored := map[Key]Wanted{}, map[Key]*Stored{}
		for range MostMirrors * int(seed) {
			wanted[podKey(fmt.Sprint(random.IntN(3*MostMirrors)))] = Wanted{marks(), random.IntN(10) == 0}
			stored[podKey(fmt.Sprint(random.IntN(3*MostMirrors)))] = &Stored{Marks: marks()}
		}
		for round := 0; ; round++ {
			writes := Plan(wanted, stored)
			if len(writes) == 0 {
				break
			} else if round == 3 {
				t.Fatalf("seed %d: a fourth round has %d writes", seed, len(writes))
			}
			for _, w := range writes {
				if w.Verb == Create && len(stored) >= MostMirrors {
					t.Fatalf("seed %d: %s is created beside %d others", seed, w, len(stored))
				}
				if stored[w.Key] = (&Stored{Marks: wanted[w.Key].Marks}); w.Verb == Delete {
					delete(stored, w.Key)
				}
			}
		}
		if len(stored) != min(len(wanted), MostMirrors) {
			t.Errorf("seed %d: %d of %d are mirrored", seed, len(stored), len(wanted))
		}
		for key, want := range wanted {
			if have := stored[key]; have == nil && want.Failing || have != nil && have.Marks != want.Marks {
				t.Errorf("seed %d: %s is %v, want %v", seed, key, have, want)
			}
		}
	}
}

func TestEventsToMirror(t *testing.T) {
	event := func(kind string, age time.Duration) *Event {
		return NewEvent(&corev1.Event{ObjectMeta: metav1.ObjectMeta{UID: types.UID(kind)}, Type: kind, FirstTimestamp: metav1.NewTime(now.Add(-time.Hour)), LastTimestamp: metav1.NewTime(now.Add(-age))})
	}
	normal, warning := event("Normal", 0), event("Warning", time.Minute)
	many := []*Event{normal, normal, normal, normal, normal, normal, normal, normal, normal, normal, warning}
	for reason, test := range map[string]struct {
		pod          Pod
		events, want []*Event
		recheck      time.Duration
	}{
		"all is well":           {Pod{Condition: Ready}, []*Event{normal}, nil, 0},
		"it may be soon":        {Pod{Condition: Waiting, Created: now.Add(-time.Second)}, []*Event{normal}, nil, slowStart - time.Second},
		"it is slow to start":   {Pod{Condition: Waiting}, []*Event{normal}, []*Event{normal}, 0},
		"it crashes":            {Pod{Condition: Crashing, Created: now}, []*Event{normal}, []*Event{normal}, 0},
		"of an added container": {Pod{Condition: Crashing}, []*Event{{field: "spec.containers{app}"}, {field: "spec.initContainers{proxy}"}}, []*Event{{field: "spec.containers{app}"}}, 0},
		"warnings go first":     {Pod{Condition: Ready}, many, append([]*Event{warning}, many[:mostEvents-1]...), 0},
	} {
		got, recheck := EventsToMirror(test.pod, Template{Containers: []string{"app"}}, test.events, now)
		if diff := cmp.Diff(test.want, got, cmp.AllowUnexported(Event{})); diff != "" || recheck != test.recheck {
			t.Errorf("%s: the recheck is %s, want %s (-want +got):\n%s", reason, recheck, test.recheck, diff)
		}
	}
	if name := warning.Name("pod"); name != event("Warning", 2*time.Minute).Name("pod") || name == event("Warning", 40*time.Minute).Name("pod") || name == warning.Name("next") {
		t.Error("want an Event to be written anew only in another period, or for another mirror")
	}
}
