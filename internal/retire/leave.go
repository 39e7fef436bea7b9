package retire

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/setup"
)

// maxNamed bounds how many Placements one report names, each at the cost of a request.
const maxNamed = 20

// Leave drains a target and deletes it.
func Leave(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget) error {
	if target.DeletionTimestamp == nil {
		if err := drain(ctx, w, target); err != nil {
			return err
		}
	}
	if err := w.NoteRemoval(ctx, setup.LeftTargets, target.Name); err != nil {
		return err
	}
	if target.DeletionTimestamp == nil {
		if err := w.Delete(ctx, target, client.Preconditions{UID: &target.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the SyncTarget %s: %w", target.Name, err)
		}
	}
	return waitOut(ctx, w.Progress, func() (string, error) {
		current, err := FindTarget(ctx, w, target.Name)
		if current == nil || current.UID != target.UID {
			return "", err
		}
		return "waiting for the hub to let the SyncTarget go, once its syncer has cleaned up or is silent", nil
	})
}

// CheckLeft returns an error unless Leave has removed a target of this name, which is otherwise mistyped.
func CheckLeft(ctx context.Context, w *setup.Workspace, name string) error {
	if left, err := w.WasRemoved(ctx, setup.LeftTargets, name); left || err != nil {
		return err
	}
	return fmt.Errorf(`there is no SyncTarget %s in %s: "kubectl get synctargets" there lists them`, name, w.Path)
}

func drain(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget) error {
	if before := target.DeepCopy(); startEviction(&target.Spec, time.Now()) {
		if err := w.Patch(ctx, target, client.MergeFrom(before)); err != nil {
			return fmt.Errorf("starting to drain the SyncTarget %s: %w", target.Name, err)
		}
		w.Progress("SyncTarget %s is draining; to stop that, remove its spec.unschedulable and spec.evictAfter", target.Name)
	}
	return waitOut(ctx, w.Progress, func() (string, error) {
		current, err := FindTarget(ctx, w, target.Name)
		if current == nil || current.UID != target.UID {
			return "", err
		}
		// The hub's count can be from before the drain began, so the Placements must agree.
		placements, err := placementsOn(ctx, w, target)
		if err != nil {
			return "", err
		}
		var blockers []string
		for _, p := range placements[:min(len(placements), maxNamed)] {
			blockers = append(blockers, p.describe(ctx)+": "+moveBlocker(p.Status.Conditions))
		}
		return drainObstacle(current, len(placements), blockers), nil
	})
}

// startEviction reports whether it changed the spec.
func startEviction(spec *workload.SyncTargetSpec, now time.Time) bool {
	changed := !spec.Unschedulable
	spec.Unschedulable = true
	if spec.EvictAfter == nil || spec.EvictAfter.After(now) {
		spec.EvictAfter, changed = &metav1.Time{Time: now}, true
	}
	return changed
}

func placementsOn(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget) ([]tenantPlacement, error) {
	return placementsOf(ctx, w, func(p *scheduling.Placement) bool { return selection.Lists(p, target.UID) })
}

// drainObstacle says what a drain waits for, or nothing once it is over.
func drainObstacle(target *workload.SyncTarget, remaining int, blockers []string) string {
	counted := target.Status.Placements
	switch {
	case remaining > 0:
		lines := append([]string{fmt.Sprintf("waiting for %d Placement(s) to move off %s:", remaining, target.Name)}, blockers...)
		if more := remaining - len(blockers); more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		if target.Spec.Paused {
			lines = append(lines, "The target removes no copies until you unset its spec.paused.")
		}
		return strings.Join(lines, "\n  ")
	case counted == nil:
		return "waiting for the hub to count the target's Placements; check that it is running"
	case *counted > 0:
		return fmt.Sprintf("waiting for the hub, which counts %d Placement(s) on %s", *counted, target.Name)
	}
	return ""
}

// moveBlocker says why a Placement has not left yet.
func moveBlocker(conditions []metav1.Condition) string {
	cause := meta.FindStatusCondition(conditions, scheduling.ConditionMigrating)
	if cause == nil && meta.IsStatusConditionFalse(conditions, scheduling.ConditionScheduled) {
		cause = meta.FindStatusCondition(conditions, scheduling.ConditionScheduled)
	}
	if cause == nil {
		return "the hub has not started to move it"
	}
	return cause.Reason + ": " + cause.Message
}
