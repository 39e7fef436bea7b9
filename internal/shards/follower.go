package shards

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
)

// Follower watches some APIExports of one workspace, and the shards that they list.
// It needs get, list and watch on each export and its endpoint slice, by name.
type Follower struct {
	client  *kcp.Client
	names   []string
	changed func(context.Context, Topology)
	// mirrors holds for each name the export and, from v1alpha2 on, its endpoint slice.
	mirrors map[string][]*mirror.Mirror[kcp.Export]
	dirty   chan struct{}
}

// NewFollower returns a Follower that calls changed, one call at a time and with the
// context of Run, whenever an export is first read or changes. One that is deleted stays as it last was.
func NewFollower(client *kcp.Client, exports []string, changed func(context.Context, Topology)) *Follower {
	f := &Follower{client, exports, changed, map[string][]*mirror.Mirror[kcp.Export]{}, make(chan struct{}, 1)}
	onChange := func(mirror.Key, *kcp.Export, *kcp.Export) {
		select {
		case f.dirty <- struct{}{}:
		default:
		}
	}
	for _, name := range exports {
		f.mirrors[name] = append(f.mirrors[name], mirror.New(mirror.Config[kcp.Export]{
			Name: "apiexports/" + name, Source: mirror.FromResource(client.Exports()).Named(name), Convert: kcp.ExportFrom, OnChange: onChange,
		}))
		if client.Features.V1alpha2 {
			f.mirrors[name] = append(f.mirrors[name], mirror.New(mirror.Config[kcp.Export]{
				Name: "apiexportendpointslices/" + name, Source: mirror.FromResource(client.EndpointSlices()).Named(name), Convert: kcp.EndpointsFrom, OnChange: onChange,
			}))
		}
	}
	return f
}

// Run follows the exports until ctx ends. No call of changed outlasts it.
func (f *Follower) Run(ctx context.Context) {
	var watching sync.WaitGroup
	for _, m := range slices.Concat(slices.Collect(maps.Values(f.mirrors))...) {
		watching.Go(func() { m.Run(ctx) })
	}
	f.notify(ctx)
	watching.Wait()
}

// Err says why the last call of changed may be out of date, or why there has been none.
func (f *Follower) Err() (err error) {
	for _, name := range f.names {
		if _, found := f.read(name); !found || slices.ContainsFunc(f.mirrors[name], func(m *mirror.Mirror[kcp.Export]) bool { return !m.State().Current }) {
			err = errors.Join(err, fmt.Errorf("cannot watch the APIExport %s and its URLs", name))
		}
	}
	return err
}

func (f *Follower) notify(ctx context.Context) {
	for exports := (map[string]kcp.Export{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-f.dirty:
		}
		differs := false
		for _, name := range f.names {
			if export, found := f.read(name); found && !reflect.DeepEqual(export, exports[name]) {
				exports[name], differs = export, true
			}
		}
		if differs {
			topology, err := NewTopology(f.client, exports, f.names...)
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot use a shard")
			}
			f.changed(ctx, topology)
		}
	}
}

// read finds no export while its slice is missing, since no URL would look like no shard.
func (f *Follower) read(name string) (export kcp.Export, found bool) {
	for i, m := range f.mirrors[name] {
		part := m.Get(mirror.Key{Name: name})
		if part == nil {
			return kcp.Export{}, false
		}
		if i == 0 {
			export = *part
		}
		export.URLs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(export.URLs, part.URLs))))
	}
	return export, true
}
