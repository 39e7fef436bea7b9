// Package retire takes things away: a target, a tenant's Placements, and the
// copies that nothing accounts for. A failed read never counts as absence.
package retire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
	"github.com/landfall-project/landfall/internal/shards"
)

// shardsOf returns a client for an export's virtual workspace on each shard.
func shardsOf(ctx context.Context, w *setup.Workspace, export string) ([]*kcp.Client, error) {
	exports := map[string]kcp.Export{}
	for _, name := range sets.List(sets.New(export, provider.PlacementExport, provider.OperatorExport)) {
		listing, err := w.GetExport(ctx, name)
		if err != nil {
			return nil, err
		}
		if listing.URLs, err = w.ExportURLs(ctx, listing); err != nil {
			return nil, err
		}
		exports[name] = *listing
	}
	topology, err := shards.NewTopology(w.Client, exports, export)
	if err != nil {
		return nil, err
	}
	if len(topology.Names) == 0 {
		return nil, errors.New("kcp lists no shard yet, not even the provider workspace's")
	}
	var clients []*kcp.Client
	for _, name := range topology.Names {
		clients = append(clients, topology.Client(name, export))
	}
	return clients, nil
}

// bindingsOn lists the bindings that a virtual workspace shows.
func bindingsOn(ctx context.Context, shard *kcp.Client) ([]unstructured.Unstructured, error) {
	list, err := shard.Bindings().List(kcp.Everywhere(ctx), metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, mirror.CheckServed(list)
}

// listPlacements lists those of one shard. kcp does not serve them on a shard where
// nobody has bound their export, but neither does it while it starts.
func listPlacements(ctx context.Context, shard *kcp.Client, home logicalcluster.Name) ([]scheduling.Placement, error) {
	var list scheduling.PlacementList
	notServed := shard.ListServed(kcp.Everywhere(ctx), &list)
	if !apierrors.IsNotFound(notServed) {
		return list.Items, notServed
	}
	bindings, err := bindingsOn(ctx, shard)
	if err != nil {
		return nil, err
	}
	for i := range bindings {
		if provider.BindsPlacements(kcp.BindingFrom(&bindings[i]), home) {
			return nil, notServed
		}
	}
	return nil, nil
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
func placementsOf(ctx context.Context, w *setup.Workspace, keep func(*scheduling.Placement) bool) ([]tenantPlacement, error) {
	shards, err := shardsOf(ctx, w, provider.PlacementExport)
	if err != nil {
		return nil, err
	}
	var placements []tenantPlacement
	for _, shard := range shards {
		all, err := listPlacements(ctx, shard, w.Cluster)
		if err != nil {
			return nil, fmt.Errorf("listing tenants' Placements: %w", err)
		}
		for i := range all {
			if keep(&all[i]) {
				placements = append(placements, tenantPlacement{&all[i], shard})
			}
		}
	}
	return placements, nil
}

// FindTarget returns nil if there is no such target. It lists, since a get gives
// the same 404 when the workspace has stopped serving SyncTargets.
func FindTarget(ctx context.Context, w *setup.Workspace, name string) (target *workload.SyncTarget, err error) {
	var list workload.SyncTargetList
	if err := w.ListServed(ctx, &list, client.MatchingFields{"metadata.name": name}); err != nil {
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
