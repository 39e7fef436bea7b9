package retire

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/setup"
)

// openLocations are the provider workspace's Locations that have an open target, beside the one that leaves.
type openLocations []scheduling.Location

func findOpenLocations(ctx context.Context, w *setup.Workspace, leaving types.UID) (openLocations, error) {
	var (
		locations scheduling.LocationList
		targets   workload.SyncTargetList
	)
	for _, list := range []client.ObjectList{&locations, &targets} {
		if err := w.ListServed(ctx, list); err != nil {
			return nil, fmt.Errorf("looking for other targets: %w", err)
		}
	}
	return openLocationsAmong(locations.Items, targets.Items, leaving, time.Now()), nil
}

func openLocationsAmong(locations []scheduling.Location, targets []workload.SyncTarget, leaving types.UID, now time.Time) openLocations {
	return slices.DeleteFunc(slices.Clone(locations), func(location scheduling.Location) bool {
		selector, err := selection.Targets(&location)
		return err != nil || !slices.ContainsFunc(targets, func(stored workload.SyncTarget) bool {
			t := provider.ForScheduling(&stored)
			return stored.UID != leaving && t.Available(now) && selector.Matches(labels.Set(stored.Labels))
		})
	})
}

// selectedBy reports whether a Placement selects one of them.
func (r openLocations) selectedBy(spec *scheduling.PlacementSpec) bool {
	selectors, err := selection.Locations(spec)
	return err == nil && slices.ContainsFunc(r, func(location scheduling.Location) bool { return selectors.Matches(location.Labels) })
}
