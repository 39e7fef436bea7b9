package decide_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/revision"
	"github.com/landfall-project/landfall/placement"
)

// The simulated workspace has one object of each kind in each namespace, so a kind and a namespace name it.
const (
	namespaceKind  = "Namespace"
	claimKind      = "PersistentVolumeClaim"
	deploymentKind = "Deployment"
	autoscalerKind = "HorizontalPodAutoscaler"
	cronJobKind    = "CronJob"
	// databaseKind is a custom kind, whose controller makes a claim that the object owns.
	databaseKind = "Database"
)

var (
	objectKinds = []string{claimKind, deploymentKind, autoscalerKind, cronJobKind, databaseKind}
	groups      = map[string]string{deploymentKind: "apps", autoscalerKind: "autoscaling", cronJobKind: "batch", databaseKind: "example.com"}
	namespaces  = []string{"a", "b"}
	targets     = []string{"east", "west"}
	teams       = []string{"x", "y"}
)

type name struct{ kind, namespace string }

func (n name) reference(uid types.UID) workload.ObjectReference {
	if n.kind == namespaceKind {
		return workload.ObjectReference{Kind: n.kind, Name: n.namespace, UID: uid}
	}
	return workload.ObjectReference{Group: groups[n.kind], Kind: n.kind, Namespace: n.namespace, Name: "it", UID: uid}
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
	team         string
	released     bool
	acceptedLoss string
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
	// records are by target, gone ones included.
	records map[types.UID]map[name]*records.Record
	// boundSince is when the tenant last bound the workload APIs.
	boundSince time.Time
	// deleted holds what the tenant itself has deleted.
	deleted map[types.UID]bool
	// runsOnBoth holds the namespaces that the tenant has put on both targets, until one lets go.
	runsOnBoth map[string]bool

	hub     hub
	syncers []*syncer
	// volumes holds every one that there has been.
	volumes []*volume

	// violation is the first guarantee that was broken.
	violation error
	seen      map[string]int
	flaw      flaw
}

// flaw feeds the decisions a wrong input, to show that the checks can fail.
type flaw string

const (
	failedCacheIsEmpty flaw = "a failed cache of autoscalers is taken for a current one"
	noOtherRecords     flaw = "other targets' records are not read"
	noVolumeList       flaw = "a namespace's record lists no claims"
	anyAbsenceDeletes  flaw = "a missing claim is taken for a deleted one"
	noPins             flaw = "owned claims get no second owner"
)

func newWorld(seed uint64) *world {
	w := &world{
		random: rand.New(rand.NewPCG(seed, 11)), now: start, boundSince: start, sources: map[name]*source{},
		records: map[types.UID]map[name]*records.Record{}, deleted: map[types.UID]bool{}, runsOnBoth: map[string]bool{}, seen: map[string]int{},
	}
	w.hub = hub{world: w, records: map[types.UID]map[name]*records.Record{}}
	for _, target := range targets {
		w.syncers = append(w.syncers, newSyncer(w, target))
	}
	w.makePlacements()
	for _, n := range allNames() {
		w.edit(n)
	}
	return w
}

func pick[T any](w *world, choices []T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) next() string {
	w.serial++
	return fmt.Sprint(w.serial)
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds && w.violation == nil {
		w.violation = fmt.Errorf(format, args...)
	}
}

// targetName is the part of a target's UID that stays when it joins again.
func targetName(uid types.UID) string {
	name, _, _ := strings.Cut(string(uid), "-")
	return name
}

func (w *world) syncerOf(uid types.UID) *syncer {
	return w.syncers[slices.Index(targets, targetName(uid))]
}

func (w *world) makePlacements() {
	w.placements = nil
	for _, team := range teams {
		p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: team, UID: types.UID(w.next())}}
		w.placements = append(w.placements, p)
		place(p, team, pick(w, targets))
	}
}

func place(p *scheduling.Placement, team, region string) {
	p.Generation++
	p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": team}}
	p.Spec.LocationSelectors = []metav1.LabelSelector{{MatchLabels: map[string]string{"region": region}}}
}

// replace points a Placement at a team's namespaces, and at any target.
func (w *world) replace(i int, team string) {
	w.placements = slices.Clone(w.placements)
	w.placements[i] = w.placements[i].DeepCopy()
	place(w.placements[i], team, pick(w, targets))
}

// edit creates or changes an object or a namespace.
func (w *world) edit(n name) {
	if n.kind != namespaceKind && w.sources[name{namespaceKind, n.namespace}] == nil {
		return
	}
	edited := &source{team: pick(w, teams), released: w.oneIn(4)}
	edited.UID, edited.Replicas, edited.AdoptsVolume = types.UID("uid-"+w.next()), new(int64(1)), w.oneIn(2)
	if n.kind == claimKind {
		edited.ClaimCreated = &metav1.Time{Time: w.now}
	}
	if old := w.sources[n]; old != nil {
		edited.UID, edited.ClaimCreated = old.UID, old.ClaimCreated
	}
	w.store(n, edited)
}

func (w *world) store(n name, edited *source) {
	edited.Revision = revision.OfVersion(edited.UID, w.next())
	w.sources[n] = edited
}

// remove is the tenant's deletion of an object, or of a namespace with its objects and their records.
func (w *world) remove(n name) {
	if w.sources[n] == nil {
		return
	}
	w.deleted[w.sources[n].UID] = true
	delete(w.sources, n)
	if n.kind == namespaceKind {
		for _, kind := range objectKinds {
			w.remove(name{kind, n.namespace})
			for _, stored := range w.records {
				delete(stored, name{kind, n.namespace})
			}
		}
	}
}

// rebind deletes the binding of the workload APIs, which takes their objects with it, and makes it again.
func (w *world) rebind() {
	maps.DeleteFunc(w.sources, func(n name, _ *source) bool { return n.kind != namespaceKind })
	w.boundSince = w.now
}

// acceptLoss does what a VolumeLost error says.
func (w *world) acceptLoss(s *syncer, namespace string) {
	n := name{namespaceKind, namespace}
	record := w.records[s.uid][n]
	if w.sources[n] == nil || record == nil || record.Status.Error == nil || record.Status.Error.Reason != workload.ReasonVolumeLost {
		return
	}
	accepted := *w.sources[n]
	_, accepted.acceptedLoss, _ = strings.Cut(record.Status.Error.Message, workload.AcceptLostVolumesAnnotation+"=")
	w.store(n, &accepted)
	for _, v := range w.volumes {
		if v.syncer == s && v.namespace == namespace && !v.isPresent() {
			v.hasData = false
			w.seen["loss accepted"]++
		}
	}
}

func (w *world) assignment(target types.UID, namespace string) placement.Assignment {
	if stored := w.sources[name{namespaceKind, namespace}]; stored != nil {
		return placement.NewRoutes(w.placements).Assign(target, stored.labels())
	}
	return placement.Assignment{}
}

func (w *world) isListed(target types.UID) bool {
	return slices.ContainsFunc(w.placements, func(p *scheduling.Placement) bool {
		return slices.ContainsFunc(p.Status.Targets, func(entry scheduling.TargetStatus) bool { return entry.UID == target })
	})
}
