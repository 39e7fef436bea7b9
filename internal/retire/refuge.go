package retire

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/setup"
)

// refuges are the provider workspace's Locations that have an open target, beside the one that leaves.
type refuges []scheduling.Location

func findRefuges(ctx context.Context, w *setup.Workspace, leaving types.UID) (refuges, error) {
	var (
		locations scheduling.LocationList
		targets   workload.SyncTargetList
	)
	for _, list := range []client.ObjectList{&locations, &targets} {
		if err := w.List(ctx, list); err != nil {
			return nil, fmt.Errorf("looking for other targets: %w", err)
		}
	}
	return refugesAmong(locations.Items, targets.Items, leaving), nil
}

func refugesAmong(locations []scheduling.Location, targets []workload.SyncTarget, leaving types.UID) refuges {
	return slices.DeleteFunc(slices.Clone(locations), func(location scheduling.Location) bool {
		return !slices.ContainsFunc(targets, func(t workload.SyncTarget) bool {
			open := t.UID != leaving && t.DeletionTimestamp == nil && !t.Spec.Unschedulable && !t.Spec.Paused &&
				meta.IsStatusConditionTrue(t.Status.Conditions, workload.SyncTargetReady)
			return open && selects(cmp.Or(location.Spec.InstanceSelector, &metav1.LabelSelector{}), t.Labels)
		})
	})
}

// take reports whether a Placement selects one of them.
func (r refuges) take(spec *scheduling.PlacementSpec) bool {
	return slices.ContainsFunc(r, func(location scheduling.Location) bool {
		return len(spec.LocationSelectors) == 0 || slices.ContainsFunc(spec.LocationSelectors, func(selector metav1.LabelSelector) bool {
			return selects(&selector, location.Labels)
		})
	})
}

// selects is false for an invalid selector, as it is in the hub.
func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}
