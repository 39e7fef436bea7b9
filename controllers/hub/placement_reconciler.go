package hub

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

const (
	// placementFinalizer keeps a Placement, and so the hub's access to its
	// workspace, until its targets have removed their copies or been sent a departure.
	placementFinalizer = "scheduling.kcp.io/cleanup"
	// unbindPatience is how long a deleted Placement waits for kcp to withdraw a target's claims.
	unbindPatience = time.Minute
	// queuedRecheck notices a slot that time, not a finished move, has freed.
	queuedRecheck = 5 * time.Second
	// locationsRecheck notices that a shard has been up for long enough to be believed.
	locationsRecheck = 5 * time.Second
	// All Placements share a rate for changes to counts alone, so that a large sync
	// does not spend kcp's writes on showing its progress. None waits past longestSpread,
	// even if that exceeds the rate.
	countsPerSecond, countsBurst, longestSpread = 1, 10, 115 * time.Second
)

// placementReconciler keeps a Placement's finalizer and status.
type placementReconciler struct {
	usage            *usageTracker
	names            *nameIndex
	moveLimits       moveLimits
	maxSelectorBytes int
	countsLimiter    *rate.Limiter
	recordUsage      func(logicalcluster.Name, []*scheduling.Placement, map[types.UID]placement.Totals)
	enqueue          func(logicalcluster.Name)

	// choosing is held from reading the load and the names on targets until the choice of one is reserved.
	choosing sync.Mutex
}

// Reconcile returns the view with what it has written.
func (r *placementReconciler) Reconcile(ctx context.Context, view workspaceView, stored *scheduling.Placement) (workspaceView, time.Duration, error) {
	switch hasFinalizer := controllerutil.ContainsFinalizer(stored, placementFinalizer); {
	case stored.DeletionTimestamp == nil && !hasFinalizer:
		written := stored.DeepCopy()
		if err := patchFinalizer(ctx, view.shard.client, written, controllerutil.AddFinalizer, placementFinalizer); err != nil {
			return view, 0, client.IgnoreNotFound(err)
		}
		view, stored = view.with(written), written
	case stored.DeletionTimestamp != nil && hasFinalizer && len(stored.Status.Targets) == 0:
		unbinding := !view.deleted && view.managesBindings && len(view.unlistedBindings()) > 0
		if left := time.Until(stored.DeletionTimestamp.Add(unbindPatience)); left > 0 && unbinding {
			return view, left, nil
		}
		return view, 0, client.IgnoreNotFound(patchFinalizer(ctx, view.shard.client, stored.DeepCopy(), controllerutil.RemoveFinalizer, placementFinalizer))
	}

	workspace, requeueAfter, known := planInput(view, stored)
	if !known {
		return view, requeueAfter, nil
	}
	status, release := r.plan(stored, workspace, view.fleet)
	defer release()
	if isQueued(&status) {
		requeueAfter = workers.Sooner(requeueAfter, queuedRecheck)
	}
	pacer := r.pacerOf(view.state, stored.UID)
	uncharged := *pacer
	if write, wait := pacer.Admit(&stored.Status, &status, time.Now()); !write {
		return view, workers.Sooner(requeueAfter, wait), nil
	}
	view, err := r.writeStatus(ctx, view, stored, status)
	if err != nil {
		*pacer = uncharged // The next attempt must not wait for its turn all over again.
	}
	return view, requeueAfter, err
}

// planInput is what a Placement's plan reads of its workspace, all from one view. known is
// false while its status must stay as it is, because its Locations may not be loaded.
func planInput(view workspaceView, p *scheduling.Placement) (workspace placement.Workspace, requeueAfter time.Duration, known bool) {
	catalog := view.catalog(p.Spec.LocationWorkspace)
	workspace = placement.Workspace{
		Placements: view.placements,
		Ledger:     &view.state.ledger,
		Obstacle:   view.obstacle,
		Deleted:    view.deleted,
		Access:     view.accessFor(p),
		Successor:  view.successor,
		Catalog:    func(string) *placement.Catalog { return catalog },
	}
	// A workspace is on one shard, so the hub has all of its Locations or none.
	if catalog != nil && len(catalog.Locations) == 0 && view.obstacle == nil && !view.deleted && p.DeletionTimestamp == nil {
		if may, wait := view.fleet.mayLackLocations(view.grace, view.now); may {
			workspace.Obstacle = locationsUnknown
			return workspace, workers.Sooner(wait, locationsRecheck), wait <= 0
		}
	}
	return workspace, 0, true
}

// plan returns a Placement's next status. A newly chosen target is reserved until release is called,
// and the Placement's names on it until the workspace's reconcile enters what was stored.
func (r *placementReconciler) plan(stored *scheduling.Placement, workspace placement.Workspace, f *fleet) (status scheduling.PlacementStatus, release func()) {
	now, was, release := time.Now(), activeOf(&stored.Status), func() {}
	workspace.MaxSelectorBytes = r.maxSelectorBytes
	// Load and names only decide which target is chosen, and when. Most plans choose none.
	status = placement.Plan(stored, workspace, loadedFleet{fleet: f, mayStartMove: true}, now)
	if chosen := activeOf(&status); chosen == "" || chosen == was {
		return status, release
	}
	r.choosing.Lock()
	defer r.choosing.Unlock()
	name := logicalcluster.From(stored)
	active, moves := r.usage.load(name, now)
	workspace.NamespacePolicy, workspace.OthersHaveName = f.namingOf, r.names.othersThan(name)
	workspace.AtMoveLimit = moves.own >= r.moveLimits.perWorkspace
	status = placement.Plan(stored, workspace, loadedFleet{f, active, r.moveLimits.allow(moves)}, now)
	if chosen := activeOf(&status); chosen != was {
		release = r.usage.reserve(stored.UID, reservation{target: chosen, move: was != ""})
		next := *stored
		next.Status = status
		r.names.expect(name, append(slices.Clip(workspace.Placements), &next), workspace.Ledger)
	}
	return status, release
}

func (r *placementReconciler) pacerOf(state *workspaceState, uid types.UID) *placement.Pacer {
	if state.pacers[uid] == nil {
		state.pacers[uid] = &placement.Pacer{Spread: r.spreadCounts}
	}
	return state.pacers[uid]
}

func (r *placementReconciler) spreadCounts(now time.Time) time.Duration {
	turn := r.countsLimiter.ReserveN(now, 1)
	if wait := turn.DelayFrom(now); wait < longestSpread {
		return wait
	}
	turn.CancelAt(now)
	return longestSpread
}

func (r *placementReconciler) writeStatus(ctx context.Context, view workspaceView, stored *scheduling.Placement, status scheduling.PlacementStatus) (workspaceView, error) {
	next := *stored
	next.Status = status
	// After this write, nothing may be left to remind the hub of the targets that a deleted Placement drops.
	for _, t := range departedTargets(view, stored, &next) {
		if err := view.home.createDeparture(ctx, t, view); err != nil {
			return view, err
		}
	}
	written := next.DeepCopy()
	if err := view.shard.client.Status().Update(ctx, written); err != nil {
		return view, client.IgnoreNotFound(fmt.Errorf("writing the status of the Placement %s: %w", stored.Name, err))
	}
	statusWrites.Inc()
	view = view.with(written)

	sameRole := func(a, b scheduling.TargetStatus) bool { return a.UID == b.UID && a.Role == b.Role }
	if !slices.EqualFunc(stored.Status.Targets, status.Targets, sameRole) {
		roles := make([]string, len(status.Targets))
		for n, entry := range status.Targets {
			roles[n] = entry.Name + "=" + string(entry.Role)
		}
		log.FromContext(ctx).Info("Targets changed", "placement", stored.Name, "targets", roles)
		r.recordUsage(view.name, view.placements, nil)
		// Stored roles allow the next step, and other Placements' plans depend on them.
		r.enqueue(view.name)
	}
	return view, nil
}

// departedTargets returns the targets that a workspace leaves when a deleted Placement takes its next status.
func departedTargets(view workspaceView, stored, next *scheduling.Placement) (departed []*target) {
	if stored.DeletionTimestamp == nil && !view.deleted {
		return nil
	}
	others := placement.NewRoutes(slices.DeleteFunc(slices.Clone(view.placements), func(p *scheduling.Placement) bool { return p.Name == stored.Name }))
	for _, entry := range stored.Status.Targets {
		stays := selection.Lists(next, entry.UID)
		if t := view.fleet.targets[entry.UID]; t != nil && t.permissionClaims != nil && !stays && (view.deleted || !others.Keeps(entry.UID)) {
			departed = append(departed, t)
		}
	}
	return departed
}

func activeOf(status *scheduling.PlacementStatus) types.UID {
	for _, entry := range status.Targets {
		if entry.Role == scheduling.RoleActive {
			return entry.UID
		}
	}
	return ""
}

func isQueued(status *scheduling.PlacementStatus) bool {
	migrating := meta.FindStatusCondition(status.Conditions, scheduling.ConditionMigrating)
	return migrating != nil && migrating.Reason == scheduling.ReasonQueued
}
