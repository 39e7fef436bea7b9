package decide_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

// The simulated workspace has one object of each kind in each namespace, so a kind and a namespace name it.
const (
	namespaceKind  = "Namespace"
	claimKind      = "PersistentVolumeClaim"
	deploymentKind = "Deployment"
	autoscalerKind = "HorizontalPodAutoscaler"
)

var (
	objectKinds = []string{claimKind, deploymentKind, autoscalerKind, "ConfigMap"}
	namespaces  = []string{"a", "b"}
	targets     = []types.UID{"east", "west"}
	teams       = []string{"x", "y"}
)

type name struct{ kind, namespace string }

func (n name) reference(uid types.UID) workload.ObjectReference {
	if n.kind == namespaceKind {
		return workload.ObjectReference{Kind: n.kind, Name: n.namespace, UID: uid}
	}
	return workload.ObjectReference{Kind: n.kind, Namespace: n.namespace, Name: "it", UID: uid}
}

func allNames() (names []name) {
	for _, namespace := range namespaces {
		for _, kind := range append([]string{namespaceKind}, objectKinds...) {
			names = append(names, name{kind, namespace})
		}
	}
	return names
}

// source is an object or a namespace in the workspace. It is never changed.
type source struct {
	decide.Source
	team     string
	released bool
}

func (s *source) labels() map[string]string { return map[string]string{"team": s.team} }

// cache is a copy of part of the world that can be late, fail, and start again empty.
type cache[V any] struct {
	state cached.State
	held  map[name]*V
}

func (c *cache[V]) load(truth map[name]*V) {
	c.state, c.held = cached.State{Listed: true, Current: true}, maps.Clone(truth)
}

func (c *cache[V]) fail(now time.Time) {
	c.state = cached.State{Listed: c.state.Listed, Since: now, Err: errors.New("connection refused")}
}

func (c *cache[V]) read(n name) cached.Value[*V] { return cached.In(c.state, c.held[n]) }

// observe takes in the result of a write.
func (c *cache[V]) observe(n name, value *V) {
	if c.held != nil {
		c.held[n] = value
	}
}

// world is a workspace, its hub, and two clusters with their syncers. Each acts at random on what it has seen so far.
type world struct {
	random *rand.Rand
	now    time.Time
	serial int

	sources    map[name]*source
	placements []*scheduling.Placement
	syncers    map[types.UID]*syncer

	hubSources cache[source]
	hubRecords map[types.UID]*cache[records.Record]

	// violation is the first guarantee that was broken.
	violation error
	seen      map[string]int
	// takesUnloadedForEmpty feeds the decisions a failed cache of autoscalers as if it were current.
	takesUnloadedForEmpty bool
}

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 11)), now: start, sources: map[name]*source{},
		syncers: map[types.UID]*syncer{}, hubRecords: map[types.UID]*cache[records.Record]{}, seen: map[string]int{},
	}
	for _, uid := range targets {
		w.syncers[uid], w.hubRecords[uid] = newSyncer(w, uid), &cache[records.Record]{}
	}
	for _, team := range teams {
		p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: team, UID: types.UID(team)}}
		w.placements = append(w.placements, p)
		place(p, team, pick(w, targets))
	}
	for _, n := range allNames() {
		w.edit(n)
	}
	return w
}

func pick[T any](w *world, choices []T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) next() string {
	w.serial++
	return fmt.Sprint(w.serial)
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds && w.violation == nil {
		w.violation = fmt.Errorf(format, args...)
	}
}

func place(p *scheduling.Placement, team string, region types.UID) {
	p.Generation++
	p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": team}}
	p.Spec.LocationSelectors = []metav1.LabelSelector{{MatchLabels: map[string]string{"region": string(region)}}}
}

// edit creates or changes an object or a namespace.
func (w *world) edit(n name) {
	if n.kind != namespaceKind && w.sources[name{namespaceKind, n.namespace}] == nil {
		return
	}
	edited := &source{team: pick(w, teams), released: w.random.IntN(2) == 0}
	edited.UID, edited.Replicas = types.UID("uid-"+w.next()), new(int64(1))
	if old := w.sources[n]; old != nil {
		edited.UID = old.UID
	}
	edited.Revision, edited.AdoptsVolume = workload.Revision(w.next()), w.random.IntN(2) == 0
	w.sources[n] = edited
}

// remove deletes an object, or a namespace with its objects and their records.
func (w *world) remove(n name) {
	delete(w.sources, n)
	if n.kind == namespaceKind {
		for _, kind := range objectKinds {
			delete(w.sources, name{kind, n.namespace})
			for _, s := range w.syncers {
				delete(s.records, name{kind, n.namespace})
			}
		}
	}
}

func (w *world) isPlaced(target types.UID, namespace string) bool {
	stored := w.sources[name{namespaceKind, namespace}]
	return stored != nil && placement.NewRoutes(w.placements).Assign(target, stored.labels()).Placed()
}

// The world is the hub's Fleet.

func (w *world) Target(uid types.UID) *placement.Target {
	return &placement.Target{Name: string(uid), UID: uid, Reachable: true}
}
func (*world) Serves(*placement.Target, schema.GroupKind) bool { return true }
func (*world) Load(types.UID) int                              { return 0 }
func (*world) MayStartMove() bool                              { return true }

// plan runs the hub once.
func (w *world) plan() {
	workspace := placement.Workspace{
		Ledger: &placement.Ledger{},
		Access: func(types.UID) placement.Access { return placement.Access{State: placement.AccessGranted} },
		Catalog: func(string) *placement.Catalog {
			catalog := &placement.Catalog{}
			for _, uid := range targets {
				catalog.Locations = append(catalog.Locations, placement.Location{Name: string(uid), Labels: map[string]string{"region": string(uid)}, Targets: []types.UID{uid}})
			}
			return catalog
		},
	}
	for n, seen := range w.hubSources.held {
		if n.kind == namespaceKind {
			workspace.Ledger.SetNamespace(n.namespace, &placement.Namespace{Revision: seen.Revision, Labels: seen.labels(), VolumesReleased: seen.released})
		} else {
			workspace.Ledger.SetObject(n.reference(""), seen.Revision)
		}
	}
	for uid, s := range w.syncers {
		for n, record := range w.hubRecords[uid].held {
			workspace.Ledger.SetRecord(n.reference(""), uid, &record.Status)
			// The hub confirms a claim's deletion by a live read, and on the record as it saw it.
			if n.kind == claimKind && !record.ClaimDeleted && w.sources[n] == nil && s.records[n] == record {
				confirmed := *record
				confirmed.ClaimDeleted = true
				s.records[n] = &confirmed
			}
		}
	}
	for i, stored := range w.placements {
		planned := *stored
		workspace.Placements = w.placements
		planned.Status = placement.Plan(stored, workspace, w, w.now)
		w.placements = slices.Clone(w.placements)
		w.placements[i] = &planned
		w.checkReady(&planned)
	}
}
