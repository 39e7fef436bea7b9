package hub

import (
	"context"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/paths"
	"github.com/landfall-project/landfall/internal/provider"
)

// learnPath returns a workspace's path, which it reads once. Only logs use that, so without it all goes on.
func learnPath(ctx context.Context, view workspaceView, known *paths.Directory) logicalcluster.Path {
	path, own := known.Get(view.name), view.bindingOf(provider.PlacementExport)
	if !path.Empty() || own == nil || !own.Grants(hubClaimOn(provider.LogicalClusters)) || !view.state.mayRequest(request{what: "path"}) {
		return path
	}
	path, err := view.shard.client.ReadPath(ctx)
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot read the workspace's path", "error", err.Error())
	}
	known.Set(view.name, path)
	return path
}
