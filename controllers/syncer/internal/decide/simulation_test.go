package decide_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
)

const steps = 2500

var seeds = flag.Uint64("seeds", 30, "the number of simulated runs")

func TestSimulationKeepsTheGuarantees(t *testing.T) {
	seen := map[string]int{}
	for seed := range *seeds {
		w := newWorld(seed)
		if w.run(steps); w.violation == nil {
			w.heal()
		}
		if w.violation != nil {
			t.Fatalf("seed %d: %v", seed, w.violation)
		}
		for event, count := range w.seen {
			seen[event] += count
		}
	}
	t.Log(seen)
	for _, event := range []string{"Ready", "volume destroyed", "unplaced copy deleted", "apply beside an autoscaler"} {
		if seen[event] < 30 {
			t.Errorf("only %d checks of: %s", seen[event], event)
		}
	}
}

func TestSimulationFindsAFailedCacheTakenForAnEmptyOne(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(seed)
		w.takesUnloadedForEmpty = true
		if w.run(steps); w.violation != nil && strings.Contains(w.violation.Error(), "autoscaler") {
			t.Logf("seed %d: %v", seed, w.violation)
			return
		}
	}
	t.Error("no run found it")
}

func (w *world) run(steps int) {
	names := allNames()
	for ; steps > 0 && w.violation == nil; steps-- {
		w.now = w.now.Add(2 * time.Second)
		switch s, n := w.syncers[pick(w, targets)], w.random.IntN(100); {
		case n < 2:
			w.disturb(s, pick(w, names))
		case n < 4:
			s.autoscale(pick(w, namespaces))
		case n < 40:
			watches := s.watches()
			for range 2 {
				if i := w.random.IntN(len(watches)); i == s.brokenWatch && w.now.Before(s.brokenUntil) || w.random.IntN(100) == 0 {
					watches[i].fail(w.now)
				} else {
					watches[i].load()
				}
			}
		case n < 88:
			s.reconcile(pick(w, names), w.random.IntN(100) == 0)
		case n < 91:
			w.hubSources.load(w.sources)
		case n < 96:
			w.hubRecords[s.uid].load(s.records)
		default:
			w.plan()
		}
		w.noteUnplaced()
	}
}

// disturb is the tenant, the cluster, or bad luck.
func (w *world) disturb(s *syncer, n name) {
	switch w.random.IntN(13) {
	case 0, 1, 2, 3, 4:
		w.edit(n)
	case 5, 6:
		if n.kind != namespaceKind || w.random.IntN(3) == 0 {
			w.remove(n)
		}
	case 7:
		s.refuses[n] = w.random.IntN(3) == 0
	case 8, 9:
		s.restart()
		fallthrough
	case 10:
		s.brokenWatch, s.brokenUntil = w.random.IntN(len(s.watches())), w.now.Add(10*time.Minute)
	default:
		i := w.random.IntN(len(w.placements))
		w.placements = slices.Clone(w.placements)
		w.placements[i] = w.placements[i].DeepCopy()
		place(w.placements[i], pick(w, append(teams, "nobody")), pick(w, targets))
	}
}

func (w *world) noteUnplaced() {
	for _, s := range w.syncers {
		for _, namespace := range namespaces {
			believesPlaced := s.namespaces[namespace].Phase == decide.Placed
			s.wasUnplaced[namespace] = !w.isPlaced(s.uid, namespace) || s.wasUnplaced[namespace] && !believesPlaced
		}
	}
}

// checkDelete: deletes need evidence, and data stays put.
func (s *syncer) checkDelete(n name, copied *decide.Copy) {
	w := s.world
	deleted := w.sources[n] == nil || w.sources[n].UID != copied.Stamp.UID
	switch {
	case n.kind == claimKind:
		w.seen["volume destroyed"]++
		w.require(deleted, "%s destroys the volume of %v, which its tenant has not deleted", s.uid, n)
	case !deleted:
		w.seen["unplaced copy deleted"]++
		// One that goes with its namespace is covered by the check of that.
		namespace := s.copies[name{namespaceKind, n.namespace}]
		w.require(s.wasUnplaced[n.namespace] || namespace == nil, "%s deletes %v, which is placed there", s.uid, n)
	}
}

// checkReplicas: what an autoscaler has set stays, for as long as it is there.
func (s *syncer) checkReplicas(n name, old, applied *decide.Copy) {
	if scaler := s.copies[name{autoscalerKind, n.namespace}]; scaler != nil && s.scaledBy[n] == scaler.UID {
		s.world.seen["apply beside an autoscaler"]++
		s.world.require(applied.Replicas.Count == old.Replicas.Count, "%s scales %v to %d under its autoscaler", s.uid, n, applied.Replicas.Count)
	}
}

// checkReady: no false green. Status may trail what the hub has yet to see, but never claims what has not happened.
func (w *world) checkReady(p *scheduling.Placement) {
	if !meta.IsStatusConditionTrue(p.Status.Conditions, scheduling.ConditionReady) {
		return
	}
	w.seen["Ready"]++
	s := w.syncers[p.Status.Targets[0].UID]
	for n, seen := range w.hubSources.held {
		if namespace := w.hubSources.held[name{namespaceKind, n.namespace}]; namespace.team == p.Status.NamespaceSelector.MatchLabels["team"] {
			w.require(s.ran[seen.Revision], "%s is Ready, and %s has never had revision %s of %v", p.Name, s.uid, seen.Revision, n)
		}
	}
}

// heal ends every fault. All must then come to rest, with each cluster holding just what is placed on it.
func (w *world) heal() {
	round := func() (writes int) {
		w.now = w.now.Add(time.Minute)
		for _, uid := range targets {
			s := w.syncers[uid]
			clear(s.refuses)
			before := s.writes
			for _, n := range allNames() {
				for _, watch := range s.watches() {
					watch.load()
				}
				s.reconcile(n, false)
				w.noteUnplaced()
			}
			writes += s.writes - before
			w.hubRecords[uid].load(s.records)
		}
		w.hubSources.load(w.sources)
		w.plan()
		w.noteUnplaced()
		return writes
	}
	for range 15 {
		round()
	}
	w.require(round() == 0, "it does not come to rest")
	for _, s := range w.syncers {
		for _, n := range allNames() {
			s.checkSettled(n)
		}
	}
}

func (s *syncer) checkSettled(n name) {
	w, stored, copied, record := s.world, s.world.sources[n], s.copies[n], s.records[n]
	switch keepsVolume := s.copies[name{claimKind, n.namespace}] != nil && w.sources[name{namespaceKind, n.namespace}] != nil; {
	case stored == nil || !w.isPlaced(s.uid, n.namespace):
		stays := keepsVolume && (n.kind == namespaceKind || n.kind == claimKind)
		w.require(copied == nil && record == nil || stays, "%s still has %v, or its record", s.uid, n)
	case record == nil:
		w.require(false, "%v has no record on %s", n, s.uid)
	case record.Status.State == workload.StateSynced:
		w.require(copied != nil && copied.Stamp.Revision == stored.Revision, "%v is Synced, and %s does not run it", n, s.uid)
	default:
		// A claim waits for its tenant to adopt an earlier volume, and is not made on a target that drains.
		w.require(n.kind == claimKind, "%v stays %s on %s: %v", n, record.Status.State, s.uid, record.Status.Error)
	}
}
