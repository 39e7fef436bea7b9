package hub

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func TestWhoMayStartAMove(t *testing.T) {
	for name, c := range map[string]struct {
		turns turns
		want  bool
	}{
		"the last turn":                    {turns{all: 9, waiting: 5}, true},
		"none is left":                     {turns{all: 10}, false},
		"a third of its own":               {turns{all: 9, own: 2}, true},
		"a fourth":                         {turns{all: 3, own: 3}, false},
		"a second, with enough for others": {turns{all: 7, own: 1, waiting: 2}, true},
		"a second, ahead of others' first": {turns{all: 8, own: 1, waiting: 2}, false},
	} {
		if got := (moveLimits{all: 10, perWorkspace: 3}).allow(c.turns); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestMovesThatCannotFinishLeaveTurnsForOtherWorkspaces(t *testing.T) {
	s := newSimulated(2)
	s.placements = s.hub.newWorkspaceReconciler(Options{}.withDefaults()).placements
	old := s.targets[0]
	old.LeaveAt = time.Unix(1, 0)
	move := func(name logicalcluster.Name, count int) (moving int) {
		s.shard.workspaces.changed(name)
		for i := range count {
			p := &scheduling.Placement{ObjectMeta: s.metadata(name, "", fmt.Sprint("p", i))}
			p.Status.Targets = []scheduling.TargetStatus{{Name: old.Name, UID: old.UID, Role: scheduling.RoleActive}}
			s.shard.placements.Observe(p)
		}
		for i := range count {
			if p := s.lookAt(name, i); activeOf(&p.Status) != old.UID {
				moving++
			}
		}
		return moving
	}
	if diff := cmp.Diff([]int{3, 1}, []int{move("greedy", 10), move("quiet", 1)}); diff != "" {
		t.Errorf("the moves under way (-want +got):\n%s", diff)
	}
}
