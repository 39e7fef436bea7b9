package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

var start = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

// world is a workspace and a fleet. A target's UID is its name, and each target
// is alone in a Location labelled region=<its name>.
type world struct {
	ledger     placement.Ledger
	placements []*scheduling.Placement
	targets    map[types.UID]*placement.Target
	successors map[types.UID]*placement.Target
	access     map[types.UID]placement.Access
	load       map[types.UID]int
	unserved   map[types.UID]string // a kind
	policies   map[types.UID]workload.NamespacePolicy
	othersHave []nameOn
	obstacle   *placement.Obstacle
	deleted    bool
	noSlot     bool
	now        time.Time
}

type nameOn struct {
	target types.UID
	name   string
}

func newWorld(targets ...string) *world {
	w := &world{
		targets: map[types.UID]*placement.Target{}, access: map[types.UID]placement.Access{},
		load: map[types.UID]int{}, unserved: map[types.UID]string{}, policies: map[types.UID]workload.NamespacePolicy{}, now: start,
	}
	for _, name := range targets {
		w.targets[types.UID(name)] = &placement.Target{Name: name, UID: types.UID(name), Reachable: true, LastContact: metav1.NewTime(start)}
	}
	return w
}

func (w *world) Target(uid types.UID) *placement.Target { return w.targets[uid] }
func (w *world) Load(uid types.UID) int                 { return w.load[uid] }
func (w *world) MayStartMove() bool                     { return !w.noSlot }

func (w *world) Serves(target *placement.Target, kind schema.GroupKind) bool {
	return w.unserved[target.UID] != kind.Kind
}

func (w *world) workspace() placement.Workspace {
	return placement.Workspace{
		Placements: w.placements, Ledger: &w.ledger, Obstacle: w.obstacle, Deleted: w.deleted,
		Successor:       func(gone types.UID) *placement.Target { return w.successors[gone] },
		NamespacePolicy: func(uid types.UID) workload.NamespacePolicy { return w.policies[uid] },
		OthersHaveName:  func(uid types.UID, name string) bool { return slices.Contains(w.othersHave, nameOn{uid, name}) },
		Access: func(uid types.UID) placement.Access {
			if access, found := w.access[uid]; found {
				return access
			}
			return placement.Access{State: placement.AccessGranted}
		},
		Catalog: func(path string) *placement.Catalog {
			if path != "" {
				return nil
			}
			catalog := &placement.Catalog{Path: "root:landfall"}
			for uid := range w.targets {
				catalog.Locations = append(catalog.Locations,
					placement.Location{Name: string(uid), Labels: map[string]string{"region": string(uid)}, Targets: []types.UID{uid}})
			}
			slices.SortFunc(catalog.Locations, func(a, b placement.Location) int { return strings.Compare(a.Name, b.Name) })
			return catalog
		},
	}
}

// place adds a Placement of every namespace. With no region it selects every Location.
func (w *world) place(name string, regions ...string) *scheduling.Placement {
	p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	selectRegions(p, regions...)
	w.placements = append(w.placements, p)
	return p
}

func selectRegions(p *scheduling.Placement, regions ...string) {
	p.Generation++
	p.Spec.LocationSelectors = nil
	for _, region := range regions {
		p.Spec.LocationSelectors = append(p.Spec.LocationSelectors, metav1.LabelSelector{MatchLabels: map[string]string{"region": region}})
	}
}

func selectTeam(p *scheduling.Placement, team string) {
	p.Generation++
	p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": team}}
}

// plan stores each Placement's next status.
func (w *world) plan() {
	for _, p := range w.placements {
		p.Status = placement.Plan(p, w.workspace(), w, w.now)
	}
}

func revision(n int) workload.Revision { return workload.Revision(fmt.Sprintf("v1:uid:r%d", n)) }

func object(kind, namespace, name string) workload.ObjectReference {
	return workload.ObjectReference{Kind: kind, Namespace: namespace, Name: name}
}

func namespaceObject(name string) workload.ObjectReference { return object("Namespace", "", name) }

// namespace adds one, labelled team=<its name>, that is synced on the targets.
func (w *world) namespace(name string, syncedOn ...types.UID) {
	w.ledger.SetNamespace(name, &placement.Namespace{Revision: revision(1), Labels: map[string]string{"team": name}})
	for _, target := range syncedOn {
		w.ledger.SetRecord(namespaceObject(name), target, synced(1))
	}
}

func synced(n int) *workload.RecordStatus {
	return &workload.RecordStatus{
		State: workload.StateSynced, ObservedRevision: revision(n), AppliedRevision: revision(n),
		Health: &workload.Health{Status: workload.HealthCurrent},
	}
}

func failed(n int, reason workload.Reason, edits ...func(*workload.RecordStatus)) *workload.RecordStatus {
	record := &workload.RecordStatus{State: workload.StateFailed, ObservedRevision: revision(n), Error: &workload.SyncError{
		Operation: workload.OperationCreate, Reason: reason, Actor: workload.ActorUser, Message: "no", Since: metav1.NewTime(start),
	}}
	for _, edit := range edits {
		edit(record)
	}
	return record
}

// brief is a status in a form that reads well in a table. A condition is "True/Reason", or empty if absent.
type brief struct {
	Roles, Counts                                              string
	Ready, Scheduled, Healthy, Stalled, Reconciling, Migrating string
	Errors                                                     []string
}

func briefOf(p *scheduling.Placement) brief {
	condition := func(conditionType string) string {
		c := meta.FindStatusCondition(p.Status.Conditions, conditionType)
		switch {
		case c == nil:
			return ""
		case c.Reason == scheduling.ReasonAsExpected:
			return string(c.Status)
		default:
			return string(c.Status) + "/" + c.Reason
		}
	}
	b := brief{
		Roles:  rolesOf(p),
		Counts: fmt.Sprintf("%d synced, %d pending, %d failed", p.Status.Counts.Synced, p.Status.Counts.Pending, p.Status.Counts.Failed),
		Ready:  condition(scheduling.ConditionReady), Scheduled: condition(scheduling.ConditionScheduled), Healthy: condition(scheduling.ConditionHealthy),
		Stalled: condition(scheduling.ConditionStalled), Reconciling: condition(scheduling.ConditionReconciling), Migrating: condition(scheduling.ConditionMigrating),
	}
	for _, target := range p.Status.Targets {
		for _, e := range target.Errors {
			text := fmt.Sprintf("%s: %s %s", target.Name, e.Reason, e.Object.Name)
			if e.Stale {
				text += " (stale)"
			}
			b.Errors = append(b.Errors, text)
		}
	}
	return b
}

func rolesOf(p *scheduling.Placement) string {
	var roles []string
	for _, target := range p.Status.Targets {
		roles = append(roles, target.Name+"="+string(target.Role))
	}
	return strings.Join(roles, ",")
}
