package assess

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// world is one random workspace, as the plugin sees it and as the hub does.
// Each target is alone in a Location that is labelled with its name.
type world struct {
	random  *rand.Rand
	seen    *snapshot.Snapshot
	ledger  placement.Ledger
	targets map[types.UID]*placement.Target
	noMoves bool
}

var regions = []string{"east", "west"}

func (w *world) Target(uid types.UID) *placement.Target          { return w.targets[uid] }
func (w *world) Serves(*placement.Target, schema.GroupKind) bool { return true }
func (w *world) Load(types.UID) int                              { return 0 }
func (w *world) MayStartMove() bool                              { return !w.noMoves }

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), seen: workspace(), targets: map[types.UID]*placement.Target{}}
	w.seen.Placements, w.seen.Records, w.seen.Objects = nil, nil, map[snapshot.Ref]snapshot.Object{}
	for _, name := range regions {
		w.targets[types.UID(name)] = &placement.Target{Name: name, UID: types.UID(name), Reachable: true}
	}
	for _, name := range []string{"first", "second"}[:pick(w, 1, 2)] {
		p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
		w.editSpec(p)
		w.seen.Placements = append(w.seen.Placements, p)
	}
	for _, name := range []string{"shop", "lab", metav1.NamespaceSystem} {
		if !w.oneIn(3) {
			w.addNamespace(name)
		}
	}
	w.plan()

	for _, p := range w.seen.Placements {
		if w.oneIn(3) {
			w.editSpec(p)
		}
		if w.oneIn(6) {
			p.Annotations = map[string]string{scheduling.RetryAnnotation: "again"}
		}
	}
	for _, name := range regions {
		w.targets[types.UID(name)].Reachable = !w.oneIn(5)
	}
	w.noMoves = w.oneIn(3)
	// A Placement's counts depend on the stored status of the others, so the hub needs some rounds to settle.
	for range 4 {
		w.plan()
	}
	return w
}

func (w *world) editSpec(p *scheduling.Placement) {
	named := func(name string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}}
	}
	p.Generation++
	p.Spec.LocationSelectors = []metav1.LabelSelector{{MatchLabels: map[string]string{"region": pick(w, "east", "east", "west", "west", "nowhere")}}}
	p.Spec.NamespaceSelector = pick(w, nil, nil, &metav1.LabelSelector{}, named("shop"), named("shop"), named(metav1.NamespaceSystem), named("not valid"))
}

func (w *world) addNamespace(name string) {
	const current workload.Revision = "v1:uid:r2"
	namespace := snapshot.Object{Revision: current, Labels: map[string]string{corev1.LabelMetadataName: name}, Terminating: w.oneIn(10)}
	w.seen.Objects[snapshot.NamespaceRef(name)] = namespace
	if !namespace.Terminating {
		w.ledger.SetNamespace(name, &placement.Namespace{Revision: current, Labels: namespace.Labels})
	}
	refs := []snapshot.Ref{snapshot.NamespaceRef(name), {GroupKind: web.GroupKind, Namespace: name, Name: "web"}}
	if !w.oneIn(10) {
		skip := pick(w, placement.NotSkipped, placement.NotSkipped, placement.NotSkipped, placement.SkippedByAnnotation)
		w.seen.Objects[refs[1]] = snapshot.Object{Revision: current, Skip: skip}
		if skip == placement.NotSkipped {
			w.ledger.SetObject(referenceTo(refs[1]), current)
		}
	}
	for _, target := range regions {
		for _, ref := range refs {
			if name != "shop" && w.oneIn(2) {
				continue
			}
			record := w.record(current)
			record.Placements = pick(w, nil, []string{"first"}, []string{"second"})
			recorded(ref, target, record)(w.seen)
			w.ledger.SetRecord(referenceTo(ref), types.UID(target), &record)
		}
	}
}

func (w *world) record(current workload.Revision) workload.RecordStatus {
	record := synced(current)
	if w.oneIn(3) {
		revision := pick(w, current, current, current, "v1:uid:r1", "v1:predecessor:r1")
		record = pick(w, synced(revision), invalid(revision), failed(revision, workload.OperationDelete, workload.ActorNone),
			withHealth(revision, workload.HealthInProgress), withHealth(revision, workload.HealthFailed))
		record.State = pick(w, record.State, record.State, record.State, workload.StateUnknown, workload.StatePending, workload.StateDeleting, workload.StateRetained)
		record.RetryToken = pick(w, "", "", "again")
	}
	if record.Error == nil {
		record.AppliedRevision = record.ObservedRevision
	}
	if w.oneIn(3) {
		record.Health = nil
	}
	return record
}

func referenceTo(ref snapshot.Ref) workload.ObjectReference {
	return workload.ObjectReference{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (w *world) plan() {
	catalog := &placement.Catalog{}
	for _, name := range regions {
		catalog.Locations = append(catalog.Locations, placement.Location{Name: name, Labels: map[string]string{"region": name}, Targets: []types.UID{types.UID(name)}})
	}
	for _, p := range w.seen.Placements {
		p.Status = placement.Plan(p, placement.Workspace{
			Placements: w.seen.Placements, Ledger: &w.ledger,
			Access:  func(types.UID) placement.Access { return placement.Access{State: placement.AccessGranted} },
			Catalog: func(string) *placement.Catalog { return catalog },
		}, w, time.Unix(0, 0))
	}
}

// answer is what both the hub and the plugin say of a Placement.
type answer struct {
	Ready           metav1.ConditionStatus
	Counts          map[string]workload.Counts
	Synced, Healthy bool
	Namespaces      []string
}

func (w *world) hubAnswer(p *scheduling.Placement) answer {
	a := answer{Ready: meta.FindStatusCondition(p.Status.Conditions, scheduling.ConditionReady).Status, Counts: map[string]workload.Counts{}}
	a.Synced = a.Ready == metav1.ConditionTrue
	a.Healthy = a.Synced && meta.IsStatusConditionTrue(p.Status.Conditions, scheduling.ConditionHealthy)
	for _, target := range p.Status.Targets {
		a.Counts[target.Name] = target.Counts
	}
	selector, _ := metav1.LabelSelectorAsSelector(p.Status.NamespaceSelector)
	for ref, object := range w.seen.Objects {
		if ref.GroupKind == snapshot.NamespaceKind && !object.Terminating && selector.Matches(labels.Set(object.Labels)) {
			a.Namespaces = append(a.Namespaces, ref.Name)
		}
	}
	slices.Sort(a.Namespaces)
	return a
}

func (w *world) pluginAnswer(t *testing.T, p *scheduling.Placement) answer {
	t.Helper()
	ref := snapshot.Ref{GroupKind: snapshot.PlacementKind, Name: p.Name}
	status, err := StatusOf(w.seen, ref)
	if err != nil {
		t.Fatal(err)
	}
	a := answer{Ready: status.Placements[0].Ready, Counts: map[string]workload.Counts{}}
	a.Synced, a.Healthy = Wait(w.seen, Query{Goal: GoalSynced, Objects: []snapshot.Ref{ref}}).Succeeded(), Wait(w.seen, on(ref)).Succeeded()
	for _, target := range status.Placements[0].Targets {
		a.Counts[target.Name] = Count(target.Items)
	}
	for _, name := range []string{metav1.NamespaceSystem, "lab", "shop"} {
		if slices.ContainsFunc(newView(w.seen).selectors(name), func(selecting parsedPlacement) bool { return selecting.Name == p.Name }) {
			a.Namespaces = append(a.Namespaces, name)
		}
	}
	return a
}

func TestThePluginAgreesWithTheHub(t *testing.T) {
	reached, disagreements := map[string]bool{}, 0
	for seed := range uint64(1000) {
		w := newWorld(seed)
		for _, p := range w.seen.Placements {
			hub := w.hubAnswer(p)
			reached[fmt.Sprint(hub.Ready, " ", hub.Healthy)] = true
			if diff := cmp.Diff(hub, w.pluginAnswer(t, p)); diff != "" {
				t.Errorf("seed %d, Placement %s (-hub +plugin):\n%s", seed, p.Name, diff)
				if disagreements++; disagreements == 5 {
					t.FailNow()
				}
			}
		}
	}
	if diff := cmp.Diff(map[string]bool{"True true": true, "True false": true, "False false": true, "Unknown false": true}, reached); diff != "" {
		t.Errorf("the seeds do not reach every pair of Ready and healthy (-want +got):\n%s", diff)
	}
}
