package hub

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

func TestSchedulerAvoidsNamesOfOtherWorkspaces(t *testing.T) {
	s := newSimulated(2)
	idle, busy := s.targets[0], s.targets[1]
	idle.naming.Naming, busy.naming.Naming = workload.NamingOriginal, workload.NamingOriginal
	for _, name := range []logicalcluster.Name{"w", "x", "y", "z"} {
		s.addWorkspace(name, busy, 1, false)
	}
	// choose plans a new Placement of the namespace shop. Its choice is never stored.
	choose := func(name logicalcluster.Name) types.UID {
		var ledger placement.Ledger
		ledger.SetNamespace("shop", &placement.Namespace{Revision: "v1:uid:r1"})
		p := &scheduling.Placement{ObjectMeta: s.metadata(name, "", "default")}
		view := workspaceView{name: name, home: s.hub.caches.home, shard: s.shard, fleet: s.fleet, state: &workspaceState{}, placements: []*scheduling.Placement{p}}
		workspace, _, _ := planInput(view, p)
		workspace.Ledger = &ledger
		status, release := s.placements.plan(p, workspace, s.fleet)
		release()
		return activeOf(&status)
	}
	forget := func(names ...logicalcluster.Name) {
		for _, name := range names {
			s.hub.names.expect(name, nil, nil)
		}
	}
	expect := func(step string, want *target, name logicalcluster.Name) {
		t.Helper()
		if diff := cmp.Diff(want.Name, s.fleet.targets[choose(name)].Name); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", step, diff)
		}
	}

	expect("the name is free", idle, "first")
	expect("it is its own", idle, "first")
	expect("it has just been chosen", busy, "second")
	expect("it is free nowhere", idle, "third")
	forget("first", "second", "third")

	record := &records.Record{RecordSpec: workload.RecordSpec{
		Object: workload.ObjectReference{Kind: "Namespace", Name: "shop"}, Target: workload.TargetReference{UID: idle.UID},
	}}
	s.shard.recordChanged(mirror.Key{Cluster: "first"}, nil, record)
	expect("it has a record", busy, "second")
	s.shard.recordChanged(mirror.Key{Cluster: "first"}, record, nil)
	expect("the record is gone", idle, "second")
	forget("second")

	if left := len(s.hub.names.recorded) + len(s.hub.names.expected) + len(s.hub.names.expectedBy); left != 0 {
		t.Errorf("%d entries outlive their namespaces", left)
	}
}
