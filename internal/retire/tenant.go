package retire

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
)

// FindTenants returns the logical clusters of some workspaces. One that has not bound this Landfall is an error.
func FindTenants(ctx context.Context, w *setup.Workspace, paths []logicalcluster.Path) ([]logicalcluster.Name, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	bound, err := boundWorkspaces(ctx, w)
	if err != nil {
		return nil, err
	}
	tenants := make([]logicalcluster.Name, len(paths))
	for i, path := range paths {
		if tenants[i], err = w.ClusterOf(ctx, path); err != nil {
			return nil, err
		}
		if !bound.Has(tenants[i]) {
			return nil, fmt.Errorf("the workspace %s has not bound the Landfall of %s: give its full path, or its spec.cluster", path, w.Path)
		}
	}
	return tenants, nil
}

func boundWorkspaces(ctx context.Context, w *setup.Workspace) (sets.Set[logicalcluster.Name], error) {
	shards, err := shardsOf(ctx, w, provider.PlacementExport)
	if err != nil {
		return nil, err
	}
	bound := sets.New[logicalcluster.Name]()
	for _, shard := range shards {
		bindings, err := bindingsOn(ctx, shard)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("listing tenants' bindings: %w", err)
		}
		for i := range bindings {
			if provider.BindsPlacements(kcp.BindingFrom(&bindings[i]), w.Cluster) {
				bound.Insert(logicalcluster.From(&bindings[i]))
			}
		}
	}
	return bound, nil
}

// DeletePlacements deletes every Placement of some workspaces, and waits until
// they are gone. It works through the export, so it needs no rights in them.
func DeletePlacements(ctx context.Context, w *setup.Workspace, workspaces []logicalcluster.Name) error {
	if len(workspaces) == 0 {
		return nil
	}
	return waitOut(ctx, w.Progress, func() (string, error) {
		placements, err := placementsOf(ctx, w, func(p *scheduling.Placement) bool {
			return slices.Contains(workspaces, logicalcluster.From(p))
		})
		if len(placements) == 0 {
			return "", err
		}
		for _, p := range placements {
			if p.DeletionTimestamp != nil {
				continue
			}
			if err := p.shard.Delete(p.in(ctx), p.Placement); client.IgnoreNotFound(err) != nil {
				return "", fmt.Errorf("deleting the %s: %w", p.describe(ctx), err)
			}
			w.Progress("%s deleted", p.describe(ctx))
		}
		return fmt.Sprintf("waiting for the hub to remove the copies of %d Placement(s)", len(placements)), nil
	})
}
