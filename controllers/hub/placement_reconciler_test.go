package hub

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

func TestBusyPlacementsShareOneRateForCounts(t *testing.T) {
	r, now := newSimulated(0).placements, time.Unix(1e9, 0)
	waits := make([]time.Duration, 1000)
	for i := range waits {
		waits[i] = r.spreadCounts(now)
	}
	// Those that were cut short took no turn, so the rate is free again when the rest have had theirs.
	got := []time.Duration{waits[9], waits[10], waits[99], waits[999], r.spreadCounts(now.Add(2 * time.Minute))}
	if diff := cmp.Diff([]time.Duration{0, time.Second, 90 * time.Second, 115 * time.Second, 0}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPlacementStandsStillAndThenIsUnknownWithoutItsLocations(t *testing.T) {
	const grace = time.Minute
	s := newSimulated(1)
	s.fleet.locations, s.fleet.unlisted = nil, []*shard{s.shard}
	type input struct {
		Known    bool
		Obstacle *placement.Obstacle
	}
	for reason, test := range map[string]struct {
		after   time.Duration
		deleted *metav1.Time
		want    input
	}{
		"within the grace period":  {after: grace - time.Second, want: input{false, locationsUnknown}},
		"after it":                 {after: grace, want: input{true, locationsUnknown}},
		"a deleted one needs none": {deleted: &metav1.Time{}, want: input{Known: true}},
	} {
		view := workspaceView{home: s.hub.caches.home, fleet: s.fleet, state: &workspaceState{}, grace: grace, now: s.shard.locations.State().Since.Add(test.after)}
		workspace, _, known := planInput(view, &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: test.deleted}})
		if diff := cmp.Diff(test.want, input{known, workspace.Obstacle}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
