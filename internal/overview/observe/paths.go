package observe

import (
	"context"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/client-go/util/workqueue"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/overview"
)

const (
	pathWorkers = 16
	// pathRetry is how long a watch goes without a path that it could not read.
	pathRetry = time.Minute
)

// pathCache holds the paths of workspaces that have had a problem. The hub's claim allows no list, so each costs a request.
type pathCache map[logicalcluster.Name]*pathEntry

type pathEntry struct {
	path  logicalcluster.Path
	asked time.Time
}

// name gives each problem its workspace's path, where kcp tells that.
func (c pathCache) name(ctx context.Context, problems []overview.Problem, clients map[logicalcluster.Name]*kcp.Client) {
	var due []logicalcluster.Name
	for _, problem := range problems {
		if known := c[problem.Cluster]; problem.Cluster != "" && (known == nil || known.path.Empty() && time.Since(known.asked) > pathRetry) {
			c[problem.Cluster], due = &pathEntry{asked: time.Now()}, append(due, problem.Cluster)
		}
	}
	workqueue.ParallelizeUntil(ctx, pathWorkers, len(due), func(i int) {
		// A tenant can reject the claim. Its problems then go by its logical cluster.
		c[due[i]].path, _ = clients[due[i]].ReadPath(kcp.In(ctx, due[i]))
	})
	for i, problem := range problems {
		if known := c[problem.Cluster]; known != nil && !known.path.Empty() {
			problems[i].Workspace = known.path.String()
		}
	}
}
