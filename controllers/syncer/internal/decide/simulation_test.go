package decide_test

import (
	"flag"
	"strings"
	"testing"
	"time"
)

// A run has several spells of disorder, and comes to rest after each.
const spells, steps = 10, 250

var seeds = flag.Uint64("seeds", 20, "the number of simulated runs")

func TestSimulationKeepsTheGuarantees(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	for seed := range *seeds {
		w := newWorld(seed)
		if w.run(); w.violation != nil {
			t.Fatalf("seed %d: %v", seed, w.violation)
		}
		for event, count := range w.seen {
			seen[event] += count
		}
	}
	t.Log(seen)
	for _, event := range []string{
		"Ready", "Ready with data", "VolumesHeld", "VolumeLost", "loss accepted", "volume destroyed", "unplaced copy deleted",
		"apply beside an autoscaler", "custom object handed over", "dependents orphaned", "CronJob at rest",
	} {
		if seen[event] < 3 {
			t.Errorf("only %d checks of: %s", seen[event], event)
		}
	}
}

func TestSimulationFindsFlaws(t *testing.T) {
	t.Parallel()
	// About one run in a hundred meets this flaw, so the search starts at one that does.
	first := map[flaw]uint64{failedCacheIsEmpty: 194}
	for flaw, violation := range map[flaw]string{
		failedCacheIsEmpty: "under its autoscaler",
		noOtherRecords:     "is Ready on an empty volume",
		noVolumeList:       "is Ready on an empty volume",
		anyAbsenceDeletes:  "destroys the volume",
		noPins:             "destroys the volume",
	} {
		found := false
		for seed := first[flaw]; seed < 1000 && !found; seed++ {
			w := newWorld(seed)
			w.flaw = flaw
			w.run()
			found = w.violation != nil && strings.Contains(w.violation.Error(), violation)
			if found {
				t.Logf("%s: seed %d: %v", flaw, seed, w.violation)
			}
		}
		if !found {
			t.Errorf("no run found that %s", flaw)
		}
	}
}

func (w *world) run() {
	w.settle()
	for spell := 0; spell < spells && w.violation == nil; spell++ {
		for range steps {
			w.step()
		}
		w.settle()
	}
}

func (w *world) step() {
	w.now = w.now.Add(2 * time.Second)
	switch s, n := pick(w, w.syncers), w.random.IntN(100); {
	case n < 2:
		w.disturb(s, pick(w, allNames()))
	case n < 4:
		s.runControllers(pick(w, namespaces))
	case n < 40:
		watches := s.watches()
		for range 2 {
			if i := w.random.IntN(len(watches)); i == s.brokenWatch && w.now.Before(s.brokenUntil) || w.oneIn(100) {
				watches[i].fail(w.now)
			} else {
				watches[i].load()
			}
		}
	case n < 88:
		s.reconcile(pick(w, allNames()), w.oneIn(100))
	case n < 91:
		w.hub.sources.load(w.sources)
	case n < 96:
		w.hub.loadRecords(s.uid)
	default:
		w.hub.run()
	}
	w.noteIntent()
}

// disturb is the tenant, the operator, the cluster, or bad luck.
func (w *world) disturb(s *syncer, n name) {
	switch roll := w.random.IntN(100); {
	case roll < 30:
		w.edit(n)
	case roll < 38:
		w.edit(name{namespaceKind, n.namespace})
	case roll < 48:
		if n.kind != namespaceKind || w.oneIn(3) {
			w.remove(n)
		}
	case roll < 51:
		w.removeWithoutDependents(name{deploymentKind, n.namespace})
	case roll < 56:
		s.refuses[n] = w.oneIn(2)
	case roll < 58:
		w.hub.markUnknown(s.uid)
		fallthrough
	case roll < 62:
		s.restart()
		fallthrough
	case roll < 66:
		s.brokenWatch, s.brokenUntil = w.random.IntN(len(s.watches())), w.now.Add(10*time.Minute)
	case roll < 78:
		i := w.random.IntN(len(teams))
		w.replace(i, pick(w, []string{teams[i], teams[i], teams[1-i], "nobody"}))
	case roll < 80:
		w.rebind()
	case roll < 82:
		w.hub.rebind()
	case roll < 84:
		s.join(targetName(s.uid))
	case roll < 89:
		s.damage(n)
	case roll < 92:
		s.erase(name{pick(w, []string{claimKind, namespaceKind}), n.namespace})
	case roll < 94:
		delete(s.claims, name{databaseKind, n.namespace})
	case roll < 96:
		s.restore(pick(w, []cluster{s.backup, s.backup, newCluster()}))
	default:
		s.lacksController = !s.lacksController
	}
}

// removeWithoutDependents is seen by each syncer whose watch is up.
func (w *world) removeWithoutDependents(n name) {
	if w.sources[n] == nil {
		return
	}
	for _, s := range w.syncers {
		if s.sourceCaches[n.kind].state.Current {
			s.orphaned[n] = w.sources[n].UID
		}
	}
	w.remove(n)
}

// settle ends every fault. All must then come to rest, with each cluster holding just what is placed on it.
func (w *world) settle() {
	round := func() (writes int) {
		w.now = w.now.Add(time.Minute)
		for _, s := range w.syncers {
			clear(s.refuses)
			before := s.writes
			for _, n := range allNames() {
				if n.kind == namespaceKind {
					s.runControllers(n.namespace)
					for _, watch := range s.watches() {
						watch.load()
					}
				}
				s.reconcile(n, false)
				w.noteIntent()
			}
			writes += s.writes - before
			w.hub.loadRecords(s.uid)
		}
		w.hub.sources.load(w.sources)
		w.hub.run()
		w.noteIntent()
		return writes
	}
	for rounds, quiet := 0, 0; quiet < 4 && w.violation == nil; rounds++ {
		if quiet++; round() > 0 {
			quiet = 0
		}
		w.require(rounds < 60, "it does not come to rest")
	}
	w.checkAtRest()
	for _, s := range w.syncers {
		if w.oneIn(2) {
			s.backup = s.clone()
			w.acceptLoss(s, pick(w, namespaces))
		}
	}
	for _, n := range allNames() {
		if w.sources[n] == nil && !w.oneIn(3) {
			w.edit(n)
		}
	}
	if i := w.random.IntN(len(teams)); w.oneIn(2) {
		w.replace(i, teams[i])
	}
}
