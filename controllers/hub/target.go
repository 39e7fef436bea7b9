package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/workers"
)

// targetFinalizer keeps a SyncTarget, and with it its syncer's access, until its copies are gone.
const targetFinalizer = "workload.kcp.io/drain"

func (h *hub) reconcileTarget(ctx context.Context, name string) (time.Duration, error) {
	stored, listening, f := h.targets.Get(mirror.Key{Name: name}), h.targets.State(), h.fleet()
	if name == "" {
		h.wakeEverything()
	}
	if stored == nil {
		h.watchdog.targetWrites.Note(name, nil)
	}
	if stored == nil || !listening.Current || f == nil || f.targets[stored.UID] == nil {
		return 0, nil
	}
	if stored.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(stored, targetFinalizer) {
		return 0, patchFinalizers(ctx, h.provider, stored.DeepCopy(), append(slices.Clone(stored.Finalizers), targetFinalizer))
	}

	now, t := time.Now(), f.targets[stored.UID]
	wasAlive := meta.IsStatusConditionTrue(stored.Status.Conditions, workload.HeartbeatHealthy)
	left := aliveUntil(wasAlive, h.liveness.lastHeard(stored.UID), listening.Since, h.options.GracePeriod).Sub(now)
	if wasAlive && left <= 0 {
		// It may be the hub that was held up, with heartbeats waiting in its watch.
		live := &workload.SyncTarget{}
		if err := h.provider.Get(ctx, client.ObjectKeyFromObject(stored), live); err != nil || live.ResourceVersion != stored.ResourceVersion {
			return time.Second, client.IgnoreNotFound(err)
		}
	}
	next := workers.Sooner(left, t.LeaveAt.Sub(now))
	if since, silent := h.silentSince(stored); silent && left <= 0 {
		h.silencePool.AddAfter(stored.UID, since.Add(h.options.UnknownAfter).Sub(now))
	}

	all := h.census.population(stored.UID)
	counted := !all.partial && h.everyShard(func(s *shard) bool { return s.placements.State().Listed })
	if !counted && now.Sub(h.started) < h.options.GracePeriod {
		all, next = population{partial: true}, workers.Sooner(next, summaryDelay)
	} else {
		all.partial = false
	}
	wait, err := h.writeTargetStatus(ctx, stored, t, contact{alive: left > 0, cutOff: h.isCutOff(t)}, all)
	h.watchdog.targetWrites.Note(name, err)
	if err != nil {
		return 0, err
	}
	if stored.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(stored, targetFinalizer) {
		return time.Second, h.releaseTarget(ctx, stored, t)
	}
	return workers.Sooner(next, wait), nil
}

// isCutOff reports whether a target's syncer cannot read a shard, or a workspace that gives it access.
func (h *hub) isCutOff(t *target) bool {
	return len(t.unreachableShards) > 0 || slices.ContainsFunc(t.unseenWorkspaces, func(workspace string) bool {
		return !h.everyShard(func(s *shard) bool {
			// A tenant that withholds access must not make the whole target look broken.
			binding := s.bindings.Get(mirror.Key{Cluster: logicalcluster.Name(workspace), Name: t.access})
			return binding == nil || binding.ExportCluster != h.home || !binding.Sealed || binding.Deleting || h.timeToNotice(binding) > 0 ||
				slices.ContainsFunc(t.claims, func(claim kcp.Claim) bool { return lacks(binding, claim) })
		})
	})
}

func (h *hub) everyShard(holds func(*shard) bool) bool {
	for _, s := range h.shards.All() {
		if !holds(s) {
			return false
		}
	}
	return true
}

// writeTargetStatus patches the hub's fields only, so it never races with a heartbeat.
// If it holds new numbers back, it returns for how long.
func (h *hub) writeTargetStatus(ctx context.Context, stored *workload.SyncTarget, t *target, heard contact, all population) (time.Duration, error) {
	now, next := time.Now(), stored.DeepCopy()
	if next.Status = targetStatus(stored, t, heard, all, now); equality.Semantic.DeepEqual(stored.Status, next.Status) {
		return 0, nil
	}
	numbersOnly := equality.Semantic.DeepEqual(stored.Status, targetStatus(stored, t, heard, population{partial: true}, now))
	if wait := h.summaries.wait(stored.Name, now); numbersOnly && wait > 0 {
		return wait, nil
	}
	if err := h.provider.Status().Patch(ctx, next, client.MergeFrom(stored)); err != nil {
		return 0, client.IgnoreNotFound(fmt.Errorf("writing the SyncTarget's status: %w", err))
	}
	if numbersOnly {
		h.summaries.wrote(stored.Name, now)
	}
	return 0, nil
}

// releaseTarget lets a deleted SyncTarget go once its syncer has nothing left to do, or cannot do it.
func (h *hub) releaseTarget(ctx context.Context, stored *workload.SyncTarget, t *target) error {
	if t.Reachable && !t.Paused {
		drained := h.census.population(t.UID).placements == 0 && h.everyShard(func(s *shard) bool { return s.hasNoBinding(t.access) })
		if !drained {
			return nil
		}
		var words corev1.ConfigMapList
		if err := h.provider.List(ctx, &words, client.InNamespace(t.access)); err != nil {
			return fmt.Errorf("listing the target's departures: %w", err)
		}
		for i := range words.Items {
			if _, isDeparture := provider.DepartureFrom(&words.Items[i]); isDeparture {
				return nil
			}
		}
	}
	return patchFinalizers(ctx, h.provider, stored.DeepCopy(), without(stored.Finalizers, targetFinalizer))
}

func (s *shard) hasNoBinding(name string) bool {
	for key, binding := range s.bindings.All() {
		// A tenant's finalizer must not hold the operator's target.
		if key.Name == name && binding.ExportName == name && !binding.Deleting {
			return false
		}
	}
	// A shard on which nobody has ever bound the export cannot list Placements at all.
	return s.bindings.State().Current && (s.placements.State().Current || len(s.workspaceNames()) == 0)
}

func without(finalizers []string, finalizer string) []string {
	return slices.DeleteFunc(slices.Clone(finalizers), func(f string) bool { return f == finalizer })
}

// patchFinalizers sets an object's finalizers unless it has changed, and updates object.
func patchFinalizers(ctx context.Context, c client.Client, object client.Object, finalizers []string) error {
	var change struct {
		Metadata struct {
			ResourceVersion string   `json:"resourceVersion"`
			Finalizers      []string `json:"finalizers"`
		} `json:"metadata"`
	}
	change.Metadata.ResourceVersion, change.Metadata.Finalizers = object.GetResourceVersion(), finalizers
	patch, err := json.Marshal(change)
	if err == nil {
		err = c.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting the finalizers of %s: %w", object.GetName(), err)
	}
	return nil
}
