package hub

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func TestUsageFollowsAMove(t *testing.T) {
	c := newUsageTracker()
	start := time.Unix(1e9, 0)
	placed := func(entries ...scheduling.TargetStatus) []*scheduling.Placement {
		return []*scheduling.Placement{{Status: scheduling.PlacementStatus{Targets: entries}}}
	}
	onEast := scheduling.TargetStatus{UID: "east", Role: scheduling.RoleActive}
	onWest, offEast := scheduling.TargetStatus{UID: "west", Role: scheduling.RoleActive}, scheduling.TargetStatus{UID: "east", Role: scheduling.RoleDraining}
	expect := func(step string, at time.Duration, east, west int, moves turns) {
		t.Helper()
		active, moving := c.load("mover", start.Add(at))
		if diff := cmp.Diff([]any{east, west, moves}, []any{active["east"], active["west"], moving}, cmp.AllowUnexported(turns{})); diff != "" {
			t.Fatalf("%s: the loads and moves differ:\n%s", step, diff)
		}
	}

	queued := placed(onEast)
	queued[0].Status.Conditions = []metav1.Condition{{Type: scheduling.ConditionMigrating, Reason: scheduling.ReasonQueued}}
	c.update("mover", placed(onEast), nil, start)
	c.update("waiter", queued, nil, start)
	release := c.reserve("p", reservation{target: "west", move: true})
	expect("chosen", 0, 2, 1, turns{all: 1, waiting: 1})

	c.update("mover", placed(onWest, offEast), nil, start)
	release()
	c.update("mover", placed(onWest, offEast), nil, start.Add(time.Minute))
	expect("stored", time.Minute, 1, 1, turns{all: 1, own: 1, waiting: 1})
	expect("held for long", moveSlotKept, 1, 1, turns{waiting: 1})

	_, unblocked := c.update("mover", placed(onWest), nil, start)
	expect("done", 0, 1, 1, turns{waiting: 1})
	if diff := cmp.Diff([]logicalcluster.Name{"waiter"}, unblocked); diff != "" {
		t.Error(diff)
	}

	c.update("mover", nil, nil, start)
	c.update("waiter", nil, nil, start)
	if left := len(c.byWorkspace) + len(c.byTarget) + len(c.active) + len(c.moving) + len(c.queued); left != 0 {
		t.Errorf("%d entries outlive their workspaces", left)
	}
}
