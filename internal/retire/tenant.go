package retire

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/setup"
)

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
