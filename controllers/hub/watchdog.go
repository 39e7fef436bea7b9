package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/daemon"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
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

	problems, lostShards outage.Tracker[string]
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
	w.reportReadiness(ctx, patience, now)
	w.markFrozenUnknown(ctx, patience, now)
	w.markUnlistableUnknown(ctx, patience, now)
}

// reportReadiness tells /readyz and the metrics. While the hub serves some shard,
// the loss of another must not hold up its rollout.
func (w *watchdog) reportReadiness(ctx context.Context, patience time.Duration, now time.Time) {
	problems := w.providerProblems()
	if len(w.placementWrites.All())+len(w.targetWrites.All()) > 0 {
		problems = append(problems, "cannot write status")
	}
	w.problems.Update(problems, now)
	w.lostShards.Update(w.failingShards(), now)
	problems, lost := w.problems.Lasting(patience, time.Time{}, now), w.lostShards.Lasting(patience, time.Time{}, now)

	impaired := len(problems)+len(lost) > 0
	if wasImpaired := w.impaired.Swap(impaired); impaired && !wasImpaired {
		log.FromContext(ctx).Info("Cannot do all of the hub's work", "problems", problems, "lostShards", lost)
	}
	if len(lost) > 0 && len(lost) >= len(w.caches.shards.All()) {
		problems = append(problems, "cannot watch the shards "+strings.Join(lost, ", "))
	}
	var problem error
	if len(problems) > 0 {
		problem = errors.New(strings.Join(problems, "; "))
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

// markUnlistableUnknown is for the workspaces whose Placements kcp cannot list. No reconciler runs for those.
func (w *watchdog) markUnlistableUnknown(ctx context.Context, patience time.Duration, now time.Time) {
	ctx, cancel := context.WithTimeout(ctx, w.grace)
	defer cancel()
	for _, s := range w.caches.shards.All() {
		for workspace, since := range s.placements.Unlistable() {
			for _, stored := range s.placementsOf(workspace) {
				if now.Sub(since) < patience || !setPlacementUnknown(stored.Status.DeepCopy(), now) {
					continue
				}
				if err := markPlacementUnknown(ctx, s, mirror.Key{Cluster: workspace, Name: stored.Name}, nil); err != nil {
					log.FromContext(ctx).V(1).Info("Cannot set status to Unknown", "of", workspace, "error", err.Error())
				}
			}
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

// providerProblems says what the hub cannot read of the provider workspace now.
func (w *watchdog) providerProblems() []string {
	var problems []string
	if err := w.caches.follower.Err(); err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	if w.targetsAreFrozen() || !w.caches.exports.State().Current {
		problems = append(problems, "cannot read the SyncTargets, their exports or the Locations")
	}
	return problems
}

// failingShards returns the shards on which a watch fails now.
func (w *watchdog) failingShards() (names []string) {
	for name, s := range w.caches.shards.All() {
		fails := mirror.Fails(s.locations.State(), func() bool { return len(s.locations.All()) > 0 })
		for resource, m := range s.mirrors() {
			fails = fails || s.fails(resource, m.State())
		}
		if fails {
			names = append(names, name)
		}
	}
	return names
}

const targetUnknownMessage = "The hub cannot read all that it needs from kcp"

// markTargetsUnknown takes Ready back from each SyncTarget. It leaves the condition
// HeartbeatHealthy, which failover goes by.
func (w *watchdog) markTargetsUnknown(ctx context.Context) error {
	var live workload.SyncTargetList
	if err := w.caches.home.client.ListServed(ctx, &live); err != nil {
		for _, stored := range w.caches.targets.All() {
			live.Items = append(live.Items, *stored)
		}
	}
	var errs []error
	for i := range live.Items {
		stored := &live.Items[i]
		next := stored.DeepCopy()
		if !setUnknown(next.Status.Conditions, targetUnknownMessage, time.Now(), workload.SyncTargetReady) || !w.targetsAreFrozen() {
			continue
		}
		next.Status.Message = targetUnknownMessage
		if err := w.caches.home.client.Status().Patch(ctx, next, client.MergeFrom(stored)); err != nil {
			errs = append(errs, client.IgnoreNotFound(err))
		} else if w.caches.targets.Get(mirror.Key{Name: next.Name}) != nil {
			w.caches.targets.Observe(next)
		}
	}
	return errors.Join(errs...)
}

// markPlacementsUnknown takes Ready back from each of a shard's Placements. It
// leaves their roles, which syncers go by.
func (w *watchdog) markPlacementsUnknown(ctx context.Context, s *shard) error {
	var live scheduling.PlacementList
	listErr := s.client.ListServed(kcp.Everywhere(ctx), &live)
	if listErr != nil {
		for _, stored := range s.placements.All() {
			live.Items = append(live.Items, *stored)
		}
	}
	var errs []error
	for i := range live.Items {
		stored := &live.Items[i]
		if !setPlacementUnknown(stored.Status.DeepCopy(), time.Now()) || !w.placementsAreFrozen(s) {
			continue
		}
		key := mirror.Key{Cluster: logicalcluster.From(stored), Name: stored.Name}
		if listErr != nil {
			stored = nil // The mirror is behind, and the write needs the current version.
		}
		errs = append(errs, markPlacementUnknown(ctx, s, key, stored))
	}
	return errors.Join(errs...)
}

// markPlacementUnknown changes and writes the current version of a Placement, which it reads if live is nil.
func markPlacementUnknown(ctx context.Context, s *shard, key mirror.Key, live *scheduling.Placement) error {
	ctx = kcp.In(ctx, key.Cluster)
	if live == nil {
		live = &scheduling.Placement{}
		if err := s.client.Get(ctx, client.ObjectKey{Name: key.Name}, live); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	setPlacementUnknown(&live.Status, time.Now())
	if err := s.client.Status().Update(ctx, live); err != nil {
		return fmt.Errorf("writing the status of the Placement %s: %w", key.Name, err)
	}
	statusWrites.Inc()
	if s.placements.Get(key) != nil {
		s.placements.Observe(live)
	}
	return nil
}

// setPlacementUnknown reports whether it has changed the status.
func setPlacementUnknown(status *scheduling.PlacementStatus, now time.Time) bool {
	types := []string{scheduling.ConditionReady, scheduling.ConditionSynced, scheduling.ConditionHealthy}
	changed := setUnknown(status.Conditions, viewIncomplete.Message, now, types...)
	if changed && status.Conditions[0].Type == scheduling.ConditionWarning {
		// "kubectl get" shows the message of the first condition, and this is more pressing.
		status.Conditions = slices.Concat(status.Conditions[1:], status.Conditions[:1])
	}
	for _, entry := range status.Targets {
		changed = setUnknown(entry.Conditions, viewIncomplete.Message, now, types...) || changed
	}
	return changed
}

// setUnknown changes those conditions of these types that are True, and reports whether there was one.
func setUnknown(conditions []metav1.Condition, message string, now time.Time, types ...string) (changed bool) {
	for _, conditionType := range types {
		if c := meta.FindStatusCondition(conditions, conditionType); c != nil && c.Status == metav1.ConditionTrue {
			c.Status, c.Reason, c.Message = metav1.ConditionUnknown, scheduling.ReasonViewIncomplete, message
			c.LastTransitionTime, changed = metav1.NewTime(now).Rfc3339Copy(), true
		}
	}
	return changed
}
