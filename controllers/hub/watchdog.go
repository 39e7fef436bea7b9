package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/daemon"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/provider"
)

const checksPerGrace = 20

// watchdog speaks for the hub while its reconcilers lack the watches to run. After
// the grace period it fails /readyz, and takes back each Ready that it still can.
type watchdog struct {
	hub *hub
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
	wait.UntilWithContext(ctx, w.check, w.hub.options.GracePeriod/checksPerGrace)
}

func (w *watchdog) check(ctx context.Context) {
	h, now := w.hub, time.Now()
	// A problem can be a whole check old when it is first seen, and is judged only at a check.
	patience := h.options.GracePeriod - 2*h.options.GracePeriod/checksPerGrace

	problems := h.problems()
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

	var frozen []string
	if h.targetsAreFrozen() {
		frozen = append(frozen, frozenTargets)
	}
	shards := h.shards.All()
	for name, s := range shards {
		if h.placementsAreFrozen(s) {
			frozen = append(frozen, name)
		}
	}
	if w.frozen.Update(frozen, now); len(frozen) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, h.options.GracePeriod)
	defer cancel()
	if _, err := h.provider.DiscoverFeatures(ctx); err != nil && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		w.answeringSince = time.Now()
	}
	for _, name := range w.frozen.Lasting(patience, w.answeringSince, now) {
		var err error
		if name == frozenTargets {
			err = h.markTargetsUnknown(ctx)
		} else {
			err = h.markPlacementsUnknown(ctx, shards[name])
		}
		if err != nil {
			log.FromContext(ctx).V(1).Info("Cannot set status to Unknown", "of", name, "error", err.Error())
		}
	}
}

func (h *hub) targetsAreFrozen() bool { return h.fleet() == nil || !h.targets.State().Current }

func (h *hub) placementsAreFrozen(s *shard) bool {
	state := s.placements.State()
	return state.Current && h.fleet() == nil || s.fails(provider.Placements, state)
}

// problems says what the hub cannot read now.
func (h *hub) problems() []string {
	var problems []string
	if err := h.follower.Err(); err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	if h.targetsAreFrozen() || !h.exports.State().Current {
		problems = append(problems, "cannot read the SyncTargets, their exports or the Locations")
	}
	for name, s := range h.locations.All() {
		if state := s.locations.State(); !state.Current && (!apierrors.IsNotFound(state.Err) || len(s.locations.All()) > 0) {
			problems = append(problems, "cannot watch the Locations of the shard "+name)
		}
	}
	for name, s := range h.shards.All() {
		for resource, state := range s.states() {
			if s.fails(resource, state) {
				problems = append(problems, "cannot watch the tenants of the shard "+name)
				break
			}
		}
	}
	return problems
}

func (s *shard) states() map[schema.GroupResource]mirror.State {
	states := map[schema.GroupResource]mirror.State{
		provider.APIBindings:        s.bindings.State(),
		provider.Placements:         s.placements.State(),
		provider.Namespaces:         s.namespaces.State(),
		provider.SyncRecords:        s.records.State(),
		provider.ClusterSyncRecords: s.namespaceRecords.State(),
	}
	for kind, objects := range s.objects.All() {
		states[kind.resource.GroupResource()] = objects.State()
	}
	return states
}

func (s *shard) fails(resource schema.GroupResource, state mirror.State) bool {
	return watchFails(state, func() bool {
		if resource.Group == provider.APIBindings.Group || resource == provider.Namespaces || !s.bindings.State().Current ||
			slices.ContainsFunc(provider.NativeKinds(), func(kind provider.Kind) bool { return kind.GroupResource() == resource }) {
			return true // kcp's own resources are always served.
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(s.bindings.All())), func(binding *kcp.Binding) bool {
			return binding.ExportCluster == s.home && !binding.Deleting && slices.Contains(binding.Resources, resource)
		})
	})
}

// watchFails judges one watch. kcp serves an export's resource on a shard only once
// a workspace there has bound it, so until then a 404 is no failure.
func watchFails(state mirror.State, isBound func() bool) bool {
	return !state.Current && (!apierrors.IsNotFound(state.Err) || isBound())
}
