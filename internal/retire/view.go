// Package retire takes things away: a target, a tenant's Placements, and the
// copies that nothing accounts for. A failed read never counts as absence.
package retire

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/setup"
)

// shardsOf returns a client for each virtual workspace of an export.
func shardsOf(ctx context.Context, w *setup.Workspace, export *kcp.Export) ([]*kcp.Client, error) {
	urls, err := w.ExportURLs(ctx, export)
	if err != nil {
		return nil, err
	}
	shards := make([]*kcp.Client, len(urls))
	for i, url := range urls {
		if shards[i], err = w.VirtualWorkspace(url); err != nil {
			return nil, err
		}
	}
	return shards, nil
}

// hasNoBinding reports whether a wildcard list failed only because the shard's
// last binding has gone, which its endpoint slice shows a little later.
func hasNoBinding(shard *kcp.Client, err error) bool {
	return shard.Features.V1alpha2 && apierrors.IsNotFound(err)
}

// tenantPlacement is a Placement, and the shard on which its workspace is.
type tenantPlacement struct {
	*scheduling.Placement
	shard *kcp.Client
}

func (p tenantPlacement) in(ctx context.Context) context.Context {
	return kcp.In(ctx, logicalcluster.From(p))
}

// describe names the Placement and its workspace, by path where kcp tells that.
func (p tenantPlacement) describe(ctx context.Context) string {
	workspace := logicalcluster.From(p).Path()
	if info, err := p.shard.Describe(p.in(ctx)); err == nil {
		workspace = info.Path
	}
	return fmt.Sprintf("Placement %s in %s", p.Name, workspace)
}

// placementsOf lists the Placements, of every tenant, that keep wants.
func placementsOf(ctx context.Context, w *setup.Workspace, export *kcp.Export, keep func(*scheduling.Placement) bool) ([]tenantPlacement, error) {
	shards, err := shardsOf(ctx, w, export)
	if err != nil {
		return nil, err
	}
	var placements []tenantPlacement
	for _, shard := range shards {
		var list scheduling.PlacementList
		if err := shard.List(kcp.Everywhere(ctx), &list); err != nil && !hasNoBinding(shard, err) {
			return nil, fmt.Errorf("listing tenants' Placements: %w", err)
		}
		for i := range list.Items {
			if keep(&list.Items[i]) {
				placements = append(placements, tenantPlacement{&list.Items[i], shard})
			}
		}
	}
	return placements, nil
}

// findTarget returns nil if there is no such target. It lists, since a get gives
// the same 404 when the workspace has stopped serving SyncTargets.
func findTarget(ctx context.Context, c client.Reader, name string) (target *workload.SyncTarget, err error) {
	var list workload.SyncTargetList
	if err := c.List(ctx, &list, client.MatchingFields{"metadata.name": name}); err != nil {
		return nil, fmt.Errorf("reading the SyncTarget %s: %w", name, err)
	}
	if len(list.Items) > 0 {
		target = &list.Items[0]
	}
	return target, nil
}

// waitOut polls until nothing is in the way, and reports each change in what is.
// If ctx ends first, the error holds the last report.
func waitOut(ctx context.Context, progress setup.Progress, obstacle func() (string, error)) error {
	last := "waiting for kcp"
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) {
		current, err := obstacle()
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if err != nil {
			current = "waiting for kcp: " + err.Error()
		}
		if current != "" && current != last {
			last = current
			progress("Still %s", current)
		}
		return current == "", nil
	})
	if err != nil {
		return fmt.Errorf("gave up %s", last)
	}
	return nil
}
