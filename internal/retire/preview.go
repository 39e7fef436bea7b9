package retire

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
	"github.com/landfall-project/landfall/placement"
)

// Move is a Placement that Leave would move.
type Move struct {
	// Placement names it and its workspace.
	Placement string
	// Held lists its namespaces whose volumes would block the move.
	Held []string
	// Stranded is true if its Locations have no other open target. Locations outside
	// the provider workspace are not read, and strand nothing.
	Stranded bool
}

// PreviewLeave changes nothing. It reports whether there is such a target.
func PreviewLeave(ctx context.Context, w *setup.Workspace, name string) ([]Move, bool, error) {
	target, err := findTarget(ctx, w, name)
	if target == nil {
		return nil, false, err
	}
	export, err := w.GetExport(ctx, provider.PlacementExport)
	if err != nil {
		return nil, true, err
	}
	placements, err := placementsOn(ctx, w, export, target)
	if err != nil {
		return nil, true, err
	}
	elsewhere, err := findRefuges(ctx, w, target.UID)
	if err != nil {
		return nil, true, err
	}
	moves := make([]Move, len(placements))
	for i, p := range placements {
		var (
			records    workload.ClusterSyncRecordList
			namespaces corev1.NamespaceList
		)
		moves[i].Placement = p.describe(ctx)
		for _, list := range []client.ObjectList{&records, &namespaces} {
			if err := p.shard.ListServed(p.in(ctx), list); err != nil {
				return nil, true, fmt.Errorf("looking for the volumes of the %s: %w", moves[i].Placement, err)
			}
		}
		moves[i].Held = heldNamespaces(p.Name, target.UID, records.Items, namespaces.Items)
		ownLocations := slices.Contains([]string{"", w.Path.String(), w.Cluster.String()}, p.Spec.LocationWorkspace)
		moves[i].Stranded = ownLocations && p.DeletionTimestamp == nil && !elsewhere.take(&p.Spec)
	}
	return moves, true, nil
}

// heldNamespaces returns a Placement's namespaces that have volumes on a target
// and that the tenant has not released.
func heldNamespaces(name string, target types.UID, records []workload.ClusterSyncRecord, namespaces []corev1.Namespace) []string {
	released := map[string]bool{}
	for _, namespace := range namespaces {
		released[namespace.Name] = placement.IsTrue(namespace.Annotations[workload.ReleaseVolumesAnnotation])
	}
	var held []string
	for _, record := range records {
		owners, namespace := record.Status.Placements, record.Spec.Object.Name
		if record.Spec.Target.UID == target && record.Status.Volumes > 0 && !released[namespace] &&
			(len(owners) == 0 || slices.Contains(owners, name)) {
			held = append(held, namespace)
		}
	}
	slices.Sort(held)
	return held
}
