package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/placement"
)

// hiddenRecheck is needed because no watch tells of a hidden namespace's deletion.
const hiddenRecheck = 2 * time.Second

// workspaceReconciler reads one workspace, and reconciles its Placements and then its
// bindings. They share a worker, since a target's binding follows the roles as stored.
type workspaceReconciler struct {
	caches      *caches
	names       *nameIndex
	grace       time.Duration
	placements  *placementReconciler
	bindings    bindingReconciler
	failures    *outage.Failures[logicalcluster.Name]
	startDryRun func(dryRun)
	recordUsage func(logicalcluster.Name, []*scheduling.Placement, map[types.UID]placement.Totals)
}

func (r *workspaceReconciler) Reconcile(ctx context.Context, name logicalcluster.Name) (time.Duration, error) {
	s, state := r.caches.find(name)
	if state == nil {
		r.failures.Note(name, nil)
		r.recordUsage(name, nil, nil)
		r.names.expect(name, nil, nil)
		r.caches.paths.Set(name, logicalcluster.Path{})
		return 0, nil
	}
	f := r.caches.fleet()
	if f == nil || !s.placements.StateIn(name).Current {
		// Either queues the workspace when it is there. Until then status is the watchdog's.
		state.incompleteSince = time.Time{}
		s.workspaces.updateLedger(state)
		return 0, nil
	}
	defer func() {
		if s.deleteIfEmpty(name, state); s.workspaces.get(name) == nil {
			r.caches.paths.Set(name, logicalcluster.Path{})
		}
	}()
	ctx = kcp.In(ctx, name)
	view, requeueAfter, err := r.read(ctx, workspaceView{name: name, home: r.caches.home, shard: s, fleet: f, state: state, grace: r.grace, now: time.Now()})
	if err != nil {
		return 0, err
	}
	if left := graceLeft(view); left > 0 {
		return workers.Sooner(requeueAfter, left), nil
	}
	if view.obstacle == viewIncomplete {
		view.obstacle = explainIncomplete(view)
	}

	checkRecords(view, r.startDryRun)
	for _, stored := range view.placements {
		next, wait, placementErr := r.placements.Reconcile(ctx, view, stored)
		view, requeueAfter, err = next, workers.Sooner(requeueAfter, wait), errors.Join(err, placementErr)
	}
	openRecordChecks(view) // No watch tells of the statuses just written.
	r.failures.Note(name, err)
	err = errors.Join(err, r.bindings.Reconcile(ctx, view))
	r.recordUsage(name, view.placements, view.totals())
	r.names.expect(name, view.placements, &state.ledger)
	return workers.Sooner(requeueAfter, view.nextDeadline()), err
}

// read fills in a view from the mirrors, and from kcp where those cannot tell.
func (r *workspaceReconciler) read(ctx context.Context, view workspaceView) (_ workspaceView, requeueAfter time.Duration, err error) {
	// States are read first: what is read after a mirror was current is whole.
	current := r.caches.targets.State().Current && view.shard.isCurrent(view.name)
	view.placements, view.bindings = view.shard.placementsOf(view.name), view.shard.bindings.List(view.name, "")
	view.state.expire(view.placements, view.now)
	view.path = learnPath(ctx, view, &r.caches.paths)
	if view.deleted, err = isWorkspaceDeleted(ctx, view); err != nil {
		return view, 0, err
	}
	view.state.deleted, view.obstacle = view.deleted, viewIncomplete
	if own := view.bindingOf(provider.PlacementExport); current && own != nil {
		view.obstacle, view.managesBindings = findObstacle(view, own), own.Grants(bindingsClaim)
		if err := reconcileVolumeIndex(ctx, view, own); err != nil {
			log.FromContext(ctx).Error(err, "Cannot keep the volume index")
			view.obstacle, requeueAfter = viewIncomplete, hiddenRecheck
		}
		view.shard.workspaces.updateLedger(view.state)
	}
	if view.obstacle != viewIncomplete && hasHiddenNamespace(ctx, view) {
		view.obstacle, requeueAfter = viewIncomplete, hiddenRecheck
	}
	return view.resolved(), requeueAfter, nil
}

// graceLeft returns how much longer an incomplete view leaves status as it is. A
// restart, or a watch that is made again, must not make status flap.
func graceLeft(view workspaceView) time.Duration {
	if view.obstacle != viewIncomplete {
		view.state.incompleteSince = time.Time{}
		return 0
	}
	view.state.incompleteSince = cmp.Or(view.state.incompleteSince, view.now)
	return view.grace - view.now.Sub(view.state.incompleteSince)
}

// isWorkspaceDeleted finds out whether Placements are being deleted because their
// workspace is. kcp marks the workspace first, and there is no way back.
func isWorkspaceDeleted(ctx context.Context, view workspaceView) (bool, error) {
	due := slices.ContainsFunc(view.placements, func(p *scheduling.Placement) bool {
		return p.DeletionTimestamp != nil && view.state.mayRequest(request{"workspace", p.UID})
	})
	if view.state.deleted || !due {
		return view.state.deleted, nil
	}
	cluster, err := view.shard.client.Metadata.Resource(provider.LogicalClusters.WithVersion("v1alpha1")).Get(ctx, "cluster", metav1.GetOptions{})
	switch {
	case err == nil:
		return cluster.DeletionTimestamp != nil, nil
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return false, nil // Without the claim there is no evidence, so volumes stay.
	default:
		clear(view.state.requested)
		return false, fmt.Errorf("checking whether the workspace is being deleted: %w", err)
	}
}
