package kcp

import (
	"context"
	"fmt"
	"slices"
	"sync"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"

	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/roster"
)

// ExportFollower watches one APIExport and its URLs. It needs get, list and watch
// on the export and its endpoint slice, by name.
type ExportFollower struct {
	name    string
	changed func(Export)
	exports *mirror.Mirror[Export]
	// slices is nil before v1alpha2.
	slices *mirror.Mirror[apisv1alpha1.APIExportEndpointSlice]

	mu sync.Mutex
}

// FollowExport runs an ExportFollower until ctx ends.
func (c *Client) FollowExport(ctx context.Context, name string, changed func(Export)) {
	c.NewExportFollower(name).Follow(ctx, changed)
}

// NewExportFollower returns a follower of one export.
func (c *Client) NewExportFollower(name string) *ExportFollower {
	f := &ExportFollower{name: name}
	f.exports = mirror.New(mirror.Config[Export]{
		Name:     "apiexports/" + name,
		Source:   mirror.FromResource(c.Exports()).Named(name),
		Convert:  ExportFrom,
		OnChange: func(mirror.Key, *Export, *Export) { f.notify() },
	})
	if c.Features.V1alpha2 {
		resource := c.Dynamic.Resource(apisv1alpha1.SchemeGroupVersion.WithResource("apiexportendpointslices"))
		f.slices = mirror.New(mirror.Config[apisv1alpha1.APIExportEndpointSlice]{
			Name:     "apiexportendpointslices/" + name,
			Source:   mirror.FromResource(resource).Named(name),
			Convert:  decode[apisv1alpha1.APIExportEndpointSlice],
			OnChange: func(_ mirror.Key, _, _ *apisv1alpha1.APIExportEndpointSlice) { f.notify() },
		})
	}
	return f
}

// Follow calls changed, one call at a time and until ctx ends, whenever the export
// or its URLs change. While either is missing it is not called.
func (f *ExportFollower) Follow(ctx context.Context, changed func(Export)) {
	f.changed = changed
	runners := []roster.Runner{f.exports}
	if f.slices != nil {
		runners = append(runners, f.slices)
	}
	roster.RunAll(ctx, runners...)
}

// Err says why the last call of changed may be out of date, or why there has been none.
func (f *ExportFollower) Err() error {
	if _, found := f.export(); found && f.exports.State().Current && (f.slices == nil || f.slices.State().Current) {
		return nil
	}
	return fmt.Errorf("cannot watch the APIExport %s and its URLs", f.name)
}

func (f *ExportFollower) notify() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if export, found := f.export(); found {
		f.changed(export)
	}
}

func (f *ExportFollower) export() (Export, bool) {
	stored := f.exports.Get(mirror.Key{Name: f.name})
	if stored == nil {
		return Export{}, false
	}
	export := *stored
	var urls []string
	if f.slices != nil {
		// Without the slice, no URL would look like no shard.
		slice := f.slices.Get(mirror.Key{Name: f.name})
		if slice == nil {
			return Export{}, false
		}
		urls = urlsOf(slice.Status.APIExportEndpoints)
	}
	export.URLs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(export.URLs, urls))))
	return export, true
}
