package main

import (
	"context"
	"errors"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// largeObjects compares a new hub's memory before and after the small fleet's objects have grown.
func (b *bench) largeObjects(ctx context.Context) error {
	b.main.stop()
	small, err := b.memoryOfNewHub(ctx, b.small)
	if err != nil {
		return err
	}
	err = b.small.eachObject(ctx, b.perWorkspace(), func(ctx context.Context, t *tenant, name string) error {
		return t.enlarge(ctx, name, b.LargeBytes)
	})
	if err != nil {
		return err
	}
	large, err := b.memoryOfNewHub(ctx, b.small)
	if err != nil {
		return err
	}
	b.report.compare("large-steady", large.now, small.now)
	b.report.compare("large-peak", large.peak, small.peak)
	return nil
}

func (b *bench) memoryOfNewHub(ctx context.Context, f *fleet) (resident, error) {
	defer f.stop()
	t := f.tenants[0]
	if err := errors.Join(t.mark(ctx), f.hub.Start()); err != nil {
		return resident{}, err
	}
	// The hub writes no counts until it has read every object.
	total := t.objects.Load()
	if err := t.await(ctx, func(s *scheduling.PlacementStatus) bool { return s.Counts != nil && s.Counts.Total == total }); err != nil {
		return resident{}, err
	}
	if err := pause(ctx, b.window); err != nil {
		return resident{}, err
	}
	return residentOf(f.hub)
}
