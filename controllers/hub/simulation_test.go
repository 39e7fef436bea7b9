package hub

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// simulated is the hub's own mirrors, ledgers, usage and plans, with no server.
// It leaves out decoding JSON, the checks of a workspace's bindings and watches, and writing status.
type simulated struct {
	hub        *hub
	placements *placementReconciler
	shard      *shard
	fleet      *fleet
	objects    *mirror.Mirror[workload.Revision]
	targets    []*target
	version    int
}

func newSimulated(targets int) *simulated {
	unused, options := &rest.Config{}, Options{Workers: 1, MaxMigrations: 1}
	c := &kcp.Client{Dynamic: dynamic.NewForConfigOrDie(unused), Metadata: metadata.NewForConfigOrDie(unused)}
	s := &simulated{hub: newHub(options, &providerWorkspace{c, "home", logicalcluster.NewPath("root:home")})}
	s.placements = s.hub.newWorkspaceReconciler(options).placements
	s.shard = s.hub.newShard("", func(string) *kcp.Client { return c })
	s.objects = mirror.New(mirror.Config[workload.Revision]{Wildcard: true, Convert: func(object client.Object) *workload.Revision {
		return revisionFrom(provider.NativeKinds()[0].GroupKind(), object)
	}})
	s.fleet = newFleet(nil)
	for i := range targets {
		t := &target{Target: placement.Target{Name: fmt.Sprint("target-", i), UID: uuid.NewUUID(), Reachable: true}, permissionClaims: []kcp.Claim{}}
		t.access = provider.TargetName(t.Name, t.UID)
		s.fleet.targets[t.UID], s.targets = t, append(s.targets, t)
	}
	s.fleet.locations = map[logicalcluster.Name][]placement.Location{"home": {s.fleet.resolve(&scheduling.Location{})}}
	return s
}

func (s *simulated) metadata(workspace logicalcluster.Name, namespace, name string) metav1.ObjectMeta {
	s.version++
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, UID: uuid.NewUUID(), ResourceVersion: fmt.Sprint(s.version),
		Annotations: map[string]string{logicalcluster.AnnotationKey: workspace.String()},
	}
}

// addWorkspace adds one with a Placement and so many records, of which one is its namespace's.
func (s *simulated) addWorkspace(name logicalcluster.Name, t *target, records int, failing bool) {
	p := &scheduling.Placement{ObjectMeta: s.metadata(name, "", "default")}
	p.Status.Targets = []scheduling.TargetStatus{{Name: t.Name, UID: t.UID, Role: scheduling.RoleActive}}
	s.shard.placements.Observe(p)

	binding := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"reference": map[string]any{"export": map[string]any{"path": "root:home", "name": t.access}}},
	}}
	binding.SetName(t.access)
	binding.SetResourceVersion("1")
	binding.SetGeneration(1)
	binding.SetAnnotations(map[string]string{logicalcluster.AnnotationKey: name.String(), "workload.kcp.io/sealed-generation": "1"})
	s.shard.bindings.Observe(binding)

	namespace := s.shard.namespaces.Observe(&metav1.PartialObjectMetadata{ObjectMeta: s.metadata(name, "", "default")})
	s.shard.workspaces.changed(name, func(ledger *placement.Ledger) { ledger.SetNamespace("default", namespace) })
	s.record(name, t, workload.ObjectReference{Kind: "Namespace", Name: "default"}, namespace.Revision, false)
	for i := range records - 1 {
		object := s.metadata(name, "default", fmt.Sprint("settings-", i))
		key := mirror.Key{Cluster: name, Namespace: object.Namespace, Name: object.Name}
		s.shard.objectChanged(provider.NativeKinds()[0].GroupKind(), key, s.objects.Observe(&metav1.PartialObjectMetadata{ObjectMeta: object}))
		s.report(name, t, i, failing)
	}
	s.look(name)
}

func (s *simulated) report(workspace logicalcluster.Name, t *target, i int, failed bool) {
	object := workload.ObjectReference{Kind: "ConfigMap", Namespace: "default", Name: fmt.Sprint("settings-", i)}
	s.record(workspace, t, object, *s.objects.Get(mirror.Key{Cluster: workspace, Namespace: object.Namespace, Name: object.Name}), failed)
}

func (s *simulated) record(workspace logicalcluster.Name, t *target, object workload.ObjectReference, revision workload.Revision, failed bool) {
	// A decoded record shares no string with its object.
	revision = workload.Revision([]byte(revision))
	result := report.Result{Revision: revision, Applied: revision, Health: &workload.Health{Status: workload.HealthCurrent}}
	if failed {
		result.Error = report.NewError(workload.OperationUpdate, workload.ReasonInvalid, "spec.selector: Required value")
	}
	spec := workload.RecordSpec{Object: object, Target: workload.TargetReference{Name: t.Name, UID: t.UID}}
	record := &workload.SyncRecord{
		ObjectMeta: s.metadata(workspace, object.Namespace, report.RecordName(object, spec.Target)),
		Spec:       spec, Status: report.Policy{}.Next(nil, result, time.Unix(1e9, 0)),
	}
	record.Labels = map[string]string{workload.TargetUIDLabel: string(t.UID)}
	s.shard.recordChanged(mirror.Key{Cluster: workspace}, nil, s.shard.records.Observe(record))
}

// look reconciles a workspace, with its status stored in place.
func (s *simulated) look(name logicalcluster.Name) *scheduling.Placement { return s.lookAt(name, 0) }

// lookAt is look for one of several Placements.
func (s *simulated) lookAt(name logicalcluster.Name, index int) *scheduling.Placement {
	view := workspaceView{
		name: name, home: s.hub.caches.home, shard: s.shard, fleet: s.fleet, state: s.shard.workspaces.get(name), now: time.Now(),
		placements: s.shard.placementsOf(name), bindings: s.shard.bindings.List(name, ""),
	}.resolved()
	p := view.placements[index]
	workspace, _, _ := planInput(view, p)
	status, release := s.placements.plan(p, workspace, s.fleet)
	defer release()
	s.placements.pacerOf(view.state, p.UID).Admit(&p.Status, &status, view.now)
	p.Status = status
	s.hub.recordUsage(name, view.placements, view.totals())
	s.hub.names.expect(name, view.placements, &view.state.ledger)
	return p
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkSimulatedFleet is a simulation: 1,000 targets, 10,000 Placements and
// 1,000,000 records. An update is one changed record and its workspace's new status.
func BenchmarkSimulatedFleet(b *testing.B) {
	const targets, placements, each = 1000, 10_000, 100
	before, s := heapBytes(), newSimulated(targets)
	name := func(i int) logicalcluster.Name { return logicalcluster.Name(fmt.Sprintf("%016d", i%placements)) }
	for i := range placements {
		s.addWorkspace(name(i), s.targets[i%targets], each, false)
	}
	perRecord := (heapBytes() - before) / (placements * each)

	for i := 0; b.Loop(); i++ {
		failed := i/placements%2 == 0
		s.report(name(i), s.targets[i%targets], 7, failed)
		if p := s.look(name(i)); meta.IsStatusConditionTrue(p.Status.Conditions, scheduling.ConditionReady) == failed {
			b.Fatalf("the status does not follow the record: %+v", p.Status)
		}
	}
	b.ReportMetric(perRecord, "B/record")
}

// BenchmarkSimulatedPlacementSize is a simulation. It reports what an update costs
// under a Placement of 10,000 failing objects, over its cost under one of 100.
func BenchmarkSimulatedPlacementSize(b *testing.B) {
	s, sizes := newSimulated(1), map[logicalcluster.Name]int{"small": 100, "large": 10_000}
	for name, size := range sizes {
		s.addWorkspace(name, s.targets[0], size, true)
	}
	spent := map[logicalcluster.Name]time.Duration{}
	for i := 0; b.Loop(); i++ {
		for name, size := range sizes {
			started := time.Now()
			s.report(name, s.targets[0], i/2*37%(size-1), i%2 == 1)
			p := s.look(name)
			spent[name] += time.Since(started)
			if want := size - 2 + i%2; int(p.Status.Counts.Failed) != want {
				b.Fatalf("%d objects fail, want %d", p.Status.Counts.Failed, want)
			}
		}
	}
	b.ReportMetric(float64(spent["large"])/float64(spent["small"]), "large/small")
}
