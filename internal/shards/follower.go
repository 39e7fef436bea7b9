package shards

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/roster"
)

// Follower watches some APIExports of one workspace, and the shards that they list.
type Follower struct {
	client  *kcp.Client
	names   []string
	changed func(context.Context, Topology)
	watches []*kcp.ExportFollower

	mu      sync.Mutex
	exports map[string]kcp.Export
}

// NewFollower returns a Follower that calls changed, one call at a time and with the
// context of Run, whenever an export is first read or changes. One that is deleted stays as it last was.
func NewFollower(client *kcp.Client, exports []string, changed func(context.Context, Topology)) *Follower {
	f := &Follower{client: client, names: exports, changed: changed, exports: map[string]kcp.Export{}}
	for _, name := range exports {
		f.watches = append(f.watches, client.NewExportFollower(name))
	}
	return f
}

// Run follows the exports until ctx ends. No call of changed outlasts it.
func (f *Follower) Run(ctx context.Context) {
	var runners []roster.Runner
	for _, watch := range f.watches {
		runners = append(runners, roster.Func(func(ctx context.Context) {
			watch.Follow(ctx, func(export kcp.Export) { f.update(ctx, export) })
		}))
	}
	roster.RunAll(ctx, runners...)
}

// Err says why the last call of changed may be out of date, or why there has been none.
func (f *Follower) Err() error {
	var errs []error
	for _, watch := range f.watches {
		errs = append(errs, watch.Err())
	}
	return errors.Join(errs...)
}

func (f *Follower) update(ctx context.Context, export kcp.Export) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if reflect.DeepEqual(export, f.exports[export.Name]) {
		return
	}
	f.exports[export.Name] = export
	topology, err := NewTopology(f.client, f.exports, f.names...)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot use a shard")
	}
	f.changed(ctx, topology)
}
