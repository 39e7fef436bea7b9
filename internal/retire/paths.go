package retire

import (
	"context"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
)

// pathPatience bounds all of a pathFinder's work, which comes between the evidence and a delete.
const pathPatience = 10 * time.Second

// pathFinder names workspaces for the operator. Nothing is judged by it.
type pathFinder struct {
	home   *setup.Workspace
	known  map[logicalcluster.Name]logicalcluster.Path
	shards []*kcp.Client
	spent  time.Duration
}

func newPathFinder(home *setup.Workspace) *pathFinder {
	return &pathFinder{home: home, known: map[logicalcluster.Name]logicalcluster.Path{}}
}

// find returns a workspace's path. For one that is deleted, or closed to both the hub and the operator, it returns the logical cluster.
func (f *pathFinder) find(ctx context.Context, workspace logicalcluster.Name) logicalcluster.Path {
	if path, found := f.known[workspace]; found {
		return path
	}
	started := time.Now()
	ctx, cancel := context.WithTimeout(ctx, pathPatience-f.spent)
	defer cancel()
	f.known[workspace] = f.search(ctx, workspace)
	f.spent += time.Since(started)
	return f.known[workspace]
}

func (f *pathFinder) search(ctx context.Context, workspace logicalcluster.Name) logicalcluster.Path {
	if f.shards == nil {
		f.shards, _ = shardsOf(ctx, f.home, provider.PlacementExport)
	}
	for _, shard := range f.shards {
		if path, err := shard.ReadPath(kcp.In(ctx, workspace)); err == nil {
			return path
		}
	}
	// A workspace that has unbound the hub's export can still be open to the operator.
	if direct, err := f.home.Workspace(workspace.Path()); err == nil {
		if path, err := direct.ReadPath(ctx); err == nil {
			return path
		}
	}
	return workspace.Path()
}
