package hub

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/outage"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/workers"
)

const (
	// targetFinalizer keeps a SyncTarget, and with it its syncer's access, until its copies are gone.
	targetFinalizer = "workload.kcp.io/drain"
	// summaryDelay gathers changes to a SyncTarget's numbers into one write.
	summaryDelay = 2 * time.Second
	// summaryGap is the least time between two writes of its numbers alone. The delay
	// does not ensure one, since each write queues the target again, as does a heartbeat.
	summaryGap = 5 * time.Second
)

// targetReconciler keeps a SyncTarget's finalizer, conditions and numbers.
type targetReconciler struct {
	caches        *caches
	usage         *usageTracker
	failures      *outage.Failures[string]
	enqueueSilent func(name string, after time.Duration)
	// nextSummary holds, by name, the time.Time from which a target's numbers alone may be written again.
	nextSummary sync.Map
}

func (r *targetReconciler) Reconcile(ctx context.Context, name string) (time.Duration, error) {
	c, watch, stored, f := r.caches.home.client, r.caches.targets.State(), r.caches.targets.Get(mirror.Key{Name: name}), r.caches.fleet()
	switch {
	case stored == nil:
		r.failures.Note(name, nil)
		r.nextSummary.Delete(name)
		return 0, nil
	case !watch.Current || f == nil || f.targets[stored.UID] == nil:
		return 0, nil
	case stored.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(stored, targetFinalizer):
		return 0, client.IgnoreNotFound(patchFinalizer(ctx, c, stored.DeepCopy(), controllerutil.AddFinalizer, targetFinalizer))
	}

	now, t := time.Now(), f.targets[stored.UID]
	aliveFor := r.caches.heartbeats.aliveUntil(stored, watch.Since).Sub(now)
	if provider.IsAlive(stored) && aliveFor <= 0 {
		// It may be the hub that was held up, with heartbeats waiting in its watch.
		live := &workload.SyncTarget{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(stored), live); err != nil || live.ResourceVersion != stored.ResourceVersion {
			return time.Second, client.IgnoreNotFound(err)
		}
	}
	if wait, silent := r.caches.heartbeats.untilUnknown(stored, now); silent {
		r.enqueueSilent(name, wait)
	}
	usage, recount := r.usageOf(stored.UID, now)
	heldBack, err := r.writeStatus(ctx, stored, t, contact{alive: aliveFor > 0, cutOff: r.isCutOff(stored, t, now)}, usage)
	if r.failures.Note(name, err); err != nil {
		return 0, err
	}
	if stored.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(stored, targetFinalizer) {
		return time.Second, r.finalize(ctx, stored, t)
	}
	return workers.Sooner(workers.Sooner(aliveFor, t.LeaveAt.Sub(now)), workers.Sooner(recount, heldBack)), nil
}

// usageOf returns nil, and when to count again, if the sum would leave out some workspace.
func (r *targetReconciler) usageOf(uid types.UID, now time.Time) (*targetUsage, time.Duration) {
	grace := r.caches.heartbeats.options.GracePeriod
	starting := now.Sub(r.caches.heartbeats.started) < grace
	loaded := r.caches.everyShard(func(s *shard) bool { return s.allLoaded() && (!starting || s.placements.State().Current) })
	switch usage := r.usage.onTarget(uid); {
	case starting && (!loaded || usage.partial):
		return nil, summaryDelay
	case !loaded:
		return nil, grace
	default:
		return &usage, 0
	}
}

// isCutOff reports whether a target's syncer cannot read a shard, or a workspace that gives it access.
func (r *targetReconciler) isCutOff(stored *workload.SyncTarget, t *target, now time.Time) bool {
	return len(t.unreachableShards) > 0 || slices.ContainsFunc(t.unseenWorkspaces, func(workspace string) bool {
		// A tenant that refuses records, has what kcp cannot list, or withholds access, must not make the whole target look broken.
		_, blocked := t.blocked[workspace]
		return !blocked && !r.caches.everyShard(func(s *shard) bool {
			if !s.bindings.State().Listed {
				return !provider.IsCutOff(stored) // The workspace may be on this shard, so the condition stays as it is.
			}
			binding := s.bindings.Get(mirror.Key{Cluster: logicalcluster.Name(workspace), Name: t.access})
			return binding == nil || binding.ExportCluster != s.home || binding.Deleting || !givesAccess(binding, t) ||
				timeToNotice(binding, r.caches.heartbeats.options.GracePeriod, now) > 0
		})
	})
}

// writeStatus patches the hub's fields only, so it never races with a heartbeat.
// If it holds new numbers back, it returns for how long.
func (r *targetReconciler) writeStatus(ctx context.Context, stored *workload.SyncTarget, t *target, heard contact, usage *targetUsage) (time.Duration, error) {
	now, next := time.Now(), stored.DeepCopy()
	if next.Status = targetStatus(stored, t, heard, usage, now); equality.Semantic.DeepEqual(stored.Status, next.Status) {
		return 0, nil
	}
	numbersOnly := equality.Semantic.DeepEqual(stored.Status, targetStatus(stored, t, heard, nil, now))
	if due, found := r.nextSummary.Load(stored.Name); numbersOnly && found && due.(time.Time).After(now) {
		return due.(time.Time).Sub(now), nil
	}
	if err := r.caches.home.client.Status().Patch(ctx, next, client.MergeFrom(stored)); err != nil {
		return 0, client.IgnoreNotFound(fmt.Errorf("writing the SyncTarget's status: %w", err))
	}
	if numbersOnly {
		r.nextSummary.Store(stored.Name, now.Add(summaryGap))
	}
	return 0, nil
}

// finalize lets a deleted SyncTarget go once its syncer has nothing left to do, or cannot do it.
func (r *targetReconciler) finalize(ctx context.Context, stored *workload.SyncTarget, t *target) error {
	if t.Reachable && !t.Paused {
		if !r.caches.everyShard(func(s *shard) bool { return hasNoBinding(s, t.access) }) || r.usage.onTarget(t.UID).placements > 0 {
			return nil
		}
		if pending, err := r.caches.home.hasDepartures(ctx, t); pending || err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(patchFinalizer(ctx, r.caches.home.client, stored.DeepCopy(), controllerutil.RemoveFinalizer, targetFinalizer))
}

func hasNoBinding(s *shard, name string) bool {
	// A shard on which nobody has ever bound the export cannot list Placements at all.
	current := s.bindings.State().Current && (s.placements.State().Current || len(s.workspaces.names()) == 0)
	for key, binding := range s.bindings.All() {
		// A tenant's finalizer must not hold the operator's target.
		if key.Name == name && binding.ExportName == name && !binding.Deleting {
			return false
		}
	}
	return current
}

// patchFinalizer adds or removes a finalizer unless the object has changed, and updates object.
func patchFinalizer(ctx context.Context, c client.Client, object client.Object, change func(client.Object, string) bool, finalizer string) error {
	patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	change(object, finalizer)
	if err := c.Patch(ctx, object, patch); err != nil {
		return fmt.Errorf("setting the finalizers of %s: %w", object.GetName(), err)
	}
	return nil
}
