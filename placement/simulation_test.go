package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// simulation is a tenant, clusters, their syncers and a hub, each acting at random
// on what it has seen so far. Revisions only grow, and 0 is "deleted".
type simulation struct {
	*world
	random *rand.Rand
	p      *scheduling.Placement

	truth, seen map[workload.ObjectReference]int // in kcp, and by the hub
	last        int
	clusters    map[types.UID]*cluster
	// edits and reports are on their way to the hub, each in order.
	edits   []edit
	reports []report

	greens, drains int
}

type cluster struct {
	copies  map[workload.ObjectReference]int
	healthy map[workload.ObjectReference]bool
	refuses map[workload.ObjectReference]bool
	records map[workload.ObjectReference]*workload.RecordStatus
	ran     map[edit]bool
	// knownToHave is what the records that have reached the hub say.
	knownToHave map[workload.ObjectReference]bool
}

type edit struct {
	object   workload.ObjectReference
	revision int
}

type report struct {
	object workload.ObjectReference
	target types.UID
	record *workload.RecordStatus
}

var (
	simulatedTargets = []types.UID{"east", "north", "west"}
	simulatedObjects = []workload.ObjectReference{namespaceObject("a"), object("ConfigMap", "a", "1"), object("ConfigMap", "a", "2"), object("Deployment", "a", "3")}
)

func newSimulation(seed uint64) *simulation {
	s := &simulation{
		world: newWorld("east", "north", "west"), random: rand.New(rand.NewPCG(seed, 3)), last: 1, clusters: map[types.UID]*cluster{},
		truth: map[workload.ObjectReference]int{simulatedObjects[0]: 1}, seen: map[workload.ObjectReference]int{simulatedObjects[0]: 1},
	}
	for _, uid := range simulatedTargets {
		s.clusters[uid] = &cluster{
			copies: map[workload.ObjectReference]int{}, healthy: map[workload.ObjectReference]bool{}, refuses: map[workload.ObjectReference]bool{},
			records: map[workload.ObjectReference]*workload.RecordStatus{}, ran: map[edit]bool{}, knownToHave: map[workload.ObjectReference]bool{},
		}
	}
	s.namespace("a")
	s.p = s.place("default", "east")
	return s
}

// disturb is the tenant, the operator, or bad luck.
func (s *simulation) disturb() {
	o, uid := pick(s.random, simulatedObjects[1:]...), pick(s.random, simulatedTargets...)
	switch s.random.IntN(9) {
	case 0, 1, 2:
		s.last++
		s.truth[o] = pick(s.random, s.last, s.last, s.last, 0)
		s.edits = append(s.edits, edit{o, s.truth[o]})
	case 3:
		s.clusters[uid].refuses[o] = s.random.IntN(3) == 0
	case 4:
		s.targets[uid].Reachable = s.random.IntN(4) > 0
	case 5:
		s.targets[uid].LeaveAt = pick(s.random, s.now, time.Time{}, time.Time{}, time.Time{})
	case 6:
		s.policies[uid] = workload.NamespacePolicy{Naming: pick(s.random, workload.NamingOriginal, workload.NamingHashed)}
		s.othersHave = []nameOn{{pick(s.random, simulatedTargets...), "a"}}
	default:
		selectRegions(s.p, pick(s.random, []string{string(uid)}, []string{string(uid)}, []string{"nowhere"}, nil)...)
	}
}

// sync is one step of a syncer. If lossy, it may die before it has written the record.
func (s *simulation) sync(uid types.UID, o workload.ObjectReference, lossy bool) {
	c, wanted := s.clusters[uid], s.truth[o]
	write := func(record *workload.RecordStatus) {
		if !lossy || s.random.IntN(5) > 0 {
			c.records[o], s.reports = record, append(s.reports, report{o, uid, record})
		}
	}
	switch placed := placement.NewRoutes(s.placements).Assign(uid, nil).Placed(); {
	case !s.targets[uid].Reachable:
	case !placed && c.copies[o] != 0 && (c.records[o] == nil || c.records[o].State != workload.StateDeleting):
		write(&workload.RecordStatus{State: workload.StateDeleting, ObservedRevision: revision(c.copies[o])})
	case !placed, wanted == 0:
		delete(c.copies, o)
		delete(c.healthy, o)
		if c.records[o] != nil {
			write(nil)
		}
	case c.refuses[o] && c.copies[o] != wanted:
		write(failed(wanted, "Invalid", func(record *workload.RecordStatus) {
			if c.copies[o] != 0 {
				record.AppliedRevision = revision(c.copies[o])
			}
		}))
	default:
		// A copy is healthy from the step after the one that applied it.
		c.healthy[o], c.copies[o], c.ran[edit{o, wanted}] = c.copies[o] == wanted, wanted, true
		record := synced(wanted)
		if !c.healthy[o] {
			record.Health.Status = workload.HealthInProgress
		}
		write(record)
	}
}

func (s *simulation) deliver(edits, reports int) {
	for _, e := range s.edits[:edits] {
		s.seen[e.object] = e.revision
		s.ledger.SetObject(e.object, map[bool]workload.Revision{true: revision(e.revision)}[e.revision != 0])
	}
	for _, r := range s.reports[:reports] {
		s.ledger.SetRecord(r.object, r.target, r.record)
		s.clusters[r.target].knownToHave[r.object] = r.record != nil && r.record.AppliedRevision != ""
	}
	s.edits, s.reports = s.edits[edits:], s.reports[reports:]
}

// hub plans, and returns what is untrue of the result.
func (s *simulation) hub() error {
	before := s.p.Status
	s.now = s.now.Add(time.Second)
	s.plan()
	if meta.IsStatusConditionTrue(s.p.Status.Conditions, scheduling.ConditionReady) {
		s.greens++
		if err := s.activeRuns(func(workload.ObjectReference) bool { return true }); err != nil {
			return fmt.Errorf("it is Ready, but %w", err)
		}
	}
	for _, old := range before.Targets {
		if old.Role == scheduling.RoleRemoving || placement.NewRoutes(s.placements).Keeps(old.UID) {
			continue
		}
		s.drains++
		if err := s.activeRuns(func(o workload.ObjectReference) bool { return s.clusters[old.UID].knownToHave[o] }); err != nil {
			return fmt.Errorf("%s may delete its copies, but %w", old.Name, err)
		}
	}
	return nil
}

// activeRuns checks the cluster itself. Status may trail what is still
// on its way to the hub, but never claim what has not happened.
func (s *simulation) activeRuns(needed func(workload.ObjectReference) bool) error {
	if len(s.p.Status.Targets) == 0 || s.p.Status.Targets[0].Role != scheduling.RoleActive {
		return fmt.Errorf("its targets are %q", rolesOf(s.p))
	}
	uid := s.p.Status.Targets[0].UID
	if !s.targets[uid].Reachable {
		return fmt.Errorf("%s is silent", uid)
	}
	for o, seen := range s.seen {
		trailing := seen != s.truth[o] || slices.ContainsFunc(s.reports, func(r report) bool { return r.object == o && r.target == uid })
		if c := s.clusters[uid]; seen != 0 && needed(o) && (!c.ran[edit{o, seen}] || !trailing && c.copies[o] != seen) {
			return fmt.Errorf("%s runs revision %d of %s, not %d", uid, c.copies[o], o, seen)
		}
	}
	return nil
}

func (s *simulation) run(steps int) error {
	for range steps {
		switch n := s.random.IntN(20); {
		case n == 0:
			s.disturb()
		case n < 12:
			uid := pick(s.random, simulatedTargets...)
			if targets := s.p.Status.Targets; len(targets) > 0 && s.random.IntN(3) > 0 {
				uid = pick(s.random, targets...).UID
			}
			s.sync(uid, pick(s.random, simulatedObjects...), true)
		case n < 16:
			s.deliver(s.random.IntN(len(s.edits)+1), s.random.IntN(len(s.reports)+1))
		default:
			if err := s.hub(); err != nil {
				return err
			}
		}
	}
	return nil
}

// heal ends every fault, and returns an error unless all then comes to rest on one target.
func (s *simulation) heal() error {
	selectRegions(s.p, "west")
	for uid, c := range s.clusters {
		clear(c.refuses)
		s.targets[uid].Reachable, s.targets[uid].LeaveAt = true, time.Time{}
	}
	for range 12 {
		for _, uid := range simulatedTargets {
			for _, o := range simulatedObjects {
				s.sync(uid, o, false)
			}
		}
		s.deliver(len(s.edits), len(s.reports))
		if err := s.hub(); err != nil {
			return err
		}
	}
	if got := briefOf(s.p); got.Roles != "west=Active" || got.Ready != "True" || len(s.clusters["east"].copies)+len(s.clusters["north"].copies) > 0 {
		return fmt.Errorf("it has not come to rest: %+v", got)
	}
	return nil
}

func TestSimulationIsNeverFalselyGreenAndDrainsNothingEarly(t *testing.T) {
	greens, drains := 0, 0
	for seed := range uint64(200) {
		s := newSimulation(seed)
		err := s.run(1000)
		greens, drains = greens+s.greens, drains+s.drains
		if err == nil {
			err = s.heal()
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	t.Logf("checked %d Ready statuses and %d drains", greens, drains)
	if greens < 1000 || drains < 200 {
		t.Error("the simulation reaches too few of the states that it checks")
	}
}
