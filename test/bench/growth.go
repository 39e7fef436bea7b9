package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// A wide fleet starts with wideStart times the main fleet's workspaces, and grows by widenBy at a time.
	wideStart, widenBy = 5, 25
	// wideObjects is how many objects each of its workspaces is given in a stage.
	wideObjects = 10
)

// stage is what a growing fleet costs at one size, by the end of a row's id.
type stage map[string]float64

// deepen measures one workspace with the usual number of objects, and with ten times that.
func (b *bench) deepen(ctx context.Context) error {
	if err := b.createFleet(ctx, &b.deep, measureDeep, 1); err != nil {
		return err
	}
	defer b.deep.stop()
	usual, err := b.measureStage(ctx, b.deep, "usual", b.Objects)
	if err != nil {
		return err
	}
	grown, err := b.measureStage(ctx, b.deep, "grown", (scale-1)*b.Objects)
	if err == nil {
		usual["size"], grown["size"] = float64(b.Objects), float64(scale*b.Objects)
		b.report.compareStages(measureDeep, grown, usual)
	}
	return err
}

// widen measures a fleet before and after it has been given as many workspaces as fit.
func (b *bench) widen(ctx context.Context) error {
	first := wideStart * b.Workspaces
	if err := b.createFleet(ctx, &b.wide, measureWide, first); err != nil {
		return err
	}
	usual, err := b.measureStage(ctx, b.wide, "usual", wideObjects)
	if err == nil {
		err = b.fillMachine(ctx, b.wide)
	}
	if err != nil {
		return err
	}
	grown, err := b.measureStage(ctx, b.wide, "grown", wideObjects)
	if err == nil {
		usual["size"], grown["size"] = float64(first), float64(len(b.wide.tenants))
		b.report.compareStages(measureWide, grown, usual)
	}
	return err
}

// fillMachine adds workspaces until kcp has taken half of the memory, since its heap can double under load.
func (b *bench) fillMachine(ctx context.Context, f *fleet) error {
	for deadline := time.Now().Add(b.growFor); time.Now().Before(deadline); {
		if err := f.addTenants(ctx, b.kcp, widenBy); err != nil {
			return err
		}
		memory, err := residentOf(b.kcp.Process)
		if err != nil {
			return err
		}
		if b.say(fmt.Sprintf("%d workspaces, and kcp has taken %.0f MiB", len(f.tenants), memory.peak)); memory.peak >= b.report.Machine.MemoryMiB/2 {
			return nil
		}
	}
	b.say("-grow-for has passed, and more workspaces would fit")
	return nil
}

// measureStage gives each workspace so many more objects while the hub and the syncer are stopped. It leaves them running.
func (b *bench) measureStage(ctx context.Context, f *fleet, name string, objects int) (stage, error) {
	f.stop()
	b.say(fmt.Sprintf("%d more objects in each of %d workspaces", objects, len(f.tenants)))
	err := f.eachObject(ctx, objects, func(ctx context.Context, t *tenant, object string) error {
		return t.create(ctx, name+"-"+object, b.ObjectBytes, nil)
	})
	if err != nil {
		return nil, err
	}
	s, err := b.timeSync(ctx, f, objects)
	if err != nil {
		return nil, err
	}
	rest, err := b.spentDuring(f, func() error { return pause(ctx, b.window) })
	if err != nil {
		return nil, err
	}
	edit, editErr := b.medianEdit(ctx, f, f.name+"-"+name)
	kcp, memoryErr := residentOf(b.kcp.Process)
	if err := errors.Join(editErr, memoryErr); err != nil {
		return nil, err
	}
	perObject := func(total time.Duration) float64 { return milliseconds(total) / float64(s.objects) }
	percent := func(total time.Duration) float64 { return 100 * total.Seconds() / b.window.Seconds() }
	return stage{
		"time": perObject(s.took), "hub-cpu": perObject(s.cpu.hub), "syncer-cpu": perObject(s.cpu.syncer), "kcp-cpu": perObject(s.cpu.kcp),
		"edit": edit, "own-rest": percent(rest.own()), "kcp-rest": percent(rest.kcp),
		"hub": s.peaks.hub, "syncer": s.peaks.syncer, "kcp": kcp.peak,
	}, nil
}

// medianEdit breaks and fixes probes in the fleet's first workspaces.
func (b *bench) medianEdit(ctx context.Context, f *fleet, series string) (float64, error) {
	lanes := f.tenants[:min(quietLanes, len(f.tenants))]
	if lanes[0].seconds == 0 { // No probe has been edited, so there is none yet.
		if err := f.createProbes(ctx, lanes); err != nil {
			return 0, err
		}
	}
	if err := b.sample(ctx, series, max(1, b.Samples/isolationShare), []side{{landfallName, lanes}}); err != nil {
		return 0, err
	}
	return percentile(b.report.edits(series, landfallName), 50), nil
}

func (r *report) compareStages(measure string, grown, usual stage) {
	for id, value := range grown {
		r.compare(measure+"-"+id, value, usual[id])
	}
}
