package hub

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/daemon"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/provider"
)

const checksPerGrace = 20

// watchdog reports for the hub while its reconcilers lack the watches to run. After
// the grace period it fails /readyz, and takes back each Ready that it still can.
type watchdog struct {
	caches *caches
	grace  time.Duration
	// impaired is true once a problem has lasted for the grace period.
	impaired atomic.Bool

	// placementWrites and targetWrites hold the workspaces and SyncTargets whose status kcp has refused.
	placementWrites outage.Failures[logicalcluster.Name]
	targetWrites    outage.Failures[string]

	problems outage.Tracker[string]
	// frozen holds the shards whose Placements are not reconciled, and frozenTargets if SyncTargets are not.
	frozen outage.Tracker[string]
	// answeringSince is when kcp last failed to answer. Watches get a new grace period after that.
	answeringSince time.Time
}

const frozenTargets = "synctargets"

func (w *watchdog) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, w.check, w.grace/checksPerGrace)
}

func (w *watchdog) check(ctx context.Context) {
	now := time.Now()
	// A problem can be a whole check old when it is first seen, and is judged only at a check.
	patience := w.grace - 2*w.grace/checksPerGrace
	w.reportProblems(ctx, patience, now)
	w.markFrozenUnknown(ctx, patience, now)
}

func (w *watchdog) reportProblems(ctx context.Context, patience time.Duration, now time.Time) {
	problems := w.failingWatches()
	if len(w.placementWrites.Keys())+len(w.targetWrites.Keys()) > 0 {
		problems = append(problems, "cannot write status")
	}
	w.problems.Update(problems, now)
	var problem error
	if lasting := w.problems.Lasting(patience, time.Time{}, now); len(lasting) > 0 {
		problem = errors.New(strings.Join(lasting, "; "))
	}
	if wasImpaired := w.impaired.Swap(problem != nil); problem != nil && !wasImpaired {
		log.FromContext(ctx).Info("Cannot do all of the hub's work", "error", problem.Error())
	}
	daemon.ReportProblem(ctx, problem)
}

func (w *watchdog) markFrozenUnknown(ctx context.Context, patience time.Duration, now time.Time) {
	var frozen []string
	if w.targetsAreFrozen() {
		frozen = append(frozen, frozenTargets)
	}
	shards := w.caches.shards.All()
	for name, s := range shards {
		if w.placementsAreFrozen(s) {
			frozen = append(frozen, name)
		}
	}
	if w.frozen.Update(frozen, now); len(frozen) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, w.grace)
	defer cancel()
	if _, err := w.caches.home.client.DiscoverFeatures(ctx); err != nil && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		w.answeringSince = time.Now()
	}
	for _, name := range w.frozen.Lasting(patience, w.answeringSince, now) {
		var err error
		if name == frozenTargets {
			err = w.markTargetsUnknown(ctx)
		} else {
			err = w.markPlacementsUnknown(ctx, shards[name])
		}
		if err != nil {
			log.FromContext(ctx).V(1).Info("Cannot set status to Unknown", "of", name, "error", err.Error())
		}
	}
}

func (w *watchdog) targetsAreFrozen() bool {
	return w.caches.fleet() == nil || !w.caches.targets.State().Current
}

func (w *watchdog) placementsAreFrozen(s *shard) bool {
	state := s.placements.State()
	return state.Current && w.caches.fleet() == nil || s.fails(provider.Placements, state)
}

// failingWatches says what the hub cannot read now.
func (w *watchdog) failingWatches() []string {
	var problems []string
	if err := w.caches.follower.Err(); err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	if w.targetsAreFrozen() || !w.caches.exports.State().Current {
		problems = append(problems, "cannot read the SyncTargets, their exports or the Locations")
	}
	for name, s := range w.caches.shards.All() {
		if state := s.locations.State(); !state.Current && (!apierrors.IsNotFound(state.Err) || len(s.locations.All()) > 0) {
			problems = append(problems, "cannot watch the Locations of the shard "+name)
		}
		for resource, state := range s.states() {
			if s.fails(resource, state) {
				problems = append(problems, "cannot watch the tenants of the shard "+name)
				break
			}
		}
	}
	return problems
}
