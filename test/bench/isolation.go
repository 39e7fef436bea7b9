package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// quietLanes is how many Placements of the shared fleet the samples go round.
	quietLanes = 6
	// limitNeighbours are past the limits on objects, bytes, selectors and moves. Their objects would not reach a webhook.
	limitNeighbours = 4
	// Each series has this share of -samples, since only its median is judged.
	isolationShare = 5
	// pressInterval is how often a neighbour writes while the samples are taken.
	pressInterval = 500 * time.Millisecond

	// The shared fleet's limits are low, so that a neighbour reaches them in seconds.
	objectLimit, byteLimit = 200, 4 << 20
)

// press is a neighbour's nth write against its limit.
type press func(ctx context.Context, n int) error

// createShared starts the fleet in which quiet tenants have neighbours.
func (b *bench) createShared(ctx context.Context) error {
	for _, f := range b.fleets() {
		f.stop()
	}
	workspaces := 2
	if b.wants(measureIsolation) {
		workspaces = quietLanes + limitNeighbours + b.Hanging
	}
	if err := b.createFleet(ctx, &b.shared, "shared", workspaces); err != nil {
		return err
	}
	return b.shared.start()
}

// isolation takes the quiet tenants' latency beside each sort of neighbour, and alone before and after.
func (b *bench) isolation(ctx context.Context) error {
	f := b.shared
	lanes, neighbours, hanging := f.tenants[:quietLanes], f.tenants[quietLanes:], f.tenants[quietLanes+limitNeighbours:]
	count := max(b.Samples/isolationShare, 2)
	sample := func(ctx context.Context, series string, count int) error {
		return b.sample(ctx, series, count, []side{{name: f.name, lanes: lanes}})
	}
	f.syncer.Stop()
	limits := []string{fmt.Sprint("--max-objects-per-workspace=", objectLimit), fmt.Sprint("--max-bytes-per-workspace=", byteLimit)}
	if err := f.syncer.StartWith(slices.Concat(f.syncer.Args(), limits)); err != nil {
		return err
	}
	webhook, err := b.startHangingWebhook(ctx)
	if err != nil {
		return err
	}
	defer webhook.close()
	if err := errors.Join(f.createProbes(ctx, lanes), b.idle(ctx), sample(ctx, "warm-up", quietLanes), sample(ctx, "alone", count/2)); err != nil {
		return err
	}

	series := []struct {
		id    string
		reach func() (press, error)
	}{
		{"beside-objects", func() (press, error) {
			return neighbours[0].overfill(ctx, 2*objectLimit, 16, "--max-objects-per-workspace")
		}},
		{"beside-bytes", func() (press, error) {
			return neighbours[1].overfill(ctx, 64, byteLimit/32, "--max-bytes-per-workspace")
		}},
		{"beside-selector", func() (press, error) { return neighbours[2].overselect(ctx) }},
		{"beside-moves", func() (press, error) { return b.overmove(ctx, neighbours[3]) }},
		{"beside-requests", func() (press, error) { return hang(ctx, hanging[:1]) }},
		{"beside-hanging", func() (press, error) { return hang(ctx, hanging) }},
	}
	for _, s := range series {
		b.say("  " + s.id)
		write, err := s.reach()
		if err == nil {
			err = b.idle(ctx)
		}
		if err == nil {
			err = whilePressing(ctx, write, func(ctx context.Context) error { return sample(ctx, s.id, count) })
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.id, err)
		}
	}
	if webhook.waiting.Load() == 0 {
		return errors.New("no request hung while the samples were taken")
	}
	webhook.release()
	if err := errors.Join(b.idle(ctx), sample(ctx, "alone", count/2)); err != nil {
		return err
	}

	median := func(series string) float64 { return percentile(b.report.edits(series, f.name), 50) }
	for _, s := range series {
		b.report.compare(s.id, median(s.id), median("alone"))
	}
	return nil
}

// whilePressing has a neighbour write at intervals for as long as work takes.
func whilePressing(ctx context.Context, write press, work func(context.Context) error) error {
	both, ctx := errgroup.WithContext(ctx)
	done := make(chan struct{})
	both.Go(func() error {
		defer close(done)
		return work(ctx)
	})
	both.Go(func() error {
		for n := 1; ; n++ {
			select {
			case <-done:
				return nil
			case <-time.After(pressInterval):
			}
			if err := write(ctx, n); err != nil {
				return err
			}
		}
	})
	return both.Wait()
}
