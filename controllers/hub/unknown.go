package hub

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
)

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
		next := live.Items[i].DeepCopy()
		if !setPlacementUnknown(&next.Status, time.Now()) || !w.placementsAreFrozen(s) {
			continue
		}
		key := mirror.Key{Cluster: logicalcluster.From(next), Name: next.Name}
		if listErr != nil {
			// The mirror is behind, and the write needs the current version.
			next = &scheduling.Placement{}
			if err := s.client.Get(kcp.In(ctx, key.Cluster), client.ObjectKey{Name: key.Name}, next); err != nil {
				errs = append(errs, client.IgnoreNotFound(err))
				continue
			}
			setPlacementUnknown(&next.Status, time.Now())
		}
		if err := s.client.Status().Update(kcp.In(ctx, key.Cluster), next); err != nil {
			errs = append(errs, fmt.Errorf("writing the status of the Placement %s: %w", key.Name, err))
			continue
		}
		statusWrites.Inc()
		if s.placements.Get(key) != nil {
			s.placements.Observe(next)
		}
	}
	return errors.Join(errs...)
}

// setPlacementUnknown reports whether it has changed the status.
func setPlacementUnknown(status *scheduling.PlacementStatus, now time.Time) bool {
	types := []string{scheduling.ConditionReady, scheduling.ConditionSynced, scheduling.ConditionHealthy}
	changed := setUnknown(status.Conditions, viewIncomplete.Message, now, types...)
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
