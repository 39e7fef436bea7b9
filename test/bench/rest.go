package main

import (
	"context"
	"errors"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// gracePeriod is the hub's default. For so long after a start it puts off judging what it cannot see.
const gracePeriod = 40 * time.Second

// writesDuring counts the writes to kcp and the cluster from before act until a window after it.
func (b *bench) writesDuring(ctx context.Context, act func() error) (toKCP, toCluster tally, err error) {
	if err := errors.Join(b.kcpLog.skip(), b.clusterLog.skip()); err != nil {
		return nil, nil, err
	}
	if err := act(); err != nil {
		return nil, nil, err
	}
	errs := [3]error{pause(ctx, b.window)}
	toKCP, errs[1] = b.kcpLog.writes()
	toCluster, errs[2] = b.clusterLog.writes()
	return toKCP, toCluster, errors.Join(errs[:]...)
}

func nothing() error { return nil }

func (b *bench) atRest(ctx context.Context) error {
	writes, _, err := b.writesDuring(ctx, nothing)
	if err != nil {
		return err
	}
	if b.wants(measureWrites) {
		b.report.enterWrites("rest-writes", writes, 1)
	}
	if !b.wants(measureMemory) {
		return nil
	}
	for name, p := range map[string]*process.Process{"hub": b.main.hub, "syncer": b.main.syncer} {
		memory, err := residentOf(p)
		if err != nil {
			return err
		}
		b.report.enter(name+"-steady", memory.now)
		b.report.enter(name+"-peak", memory.peak)
	}
	return nil
}

func (b *bench) restarts(ctx context.Context) error {
	return errors.Join(b.restart(ctx, "hub", b.main.hub), b.restart(ctx, "syncer", b.main.syncer))
}

func (b *bench) writesAcrossRestart(ctx context.Context, p *process.Process) (toKCP, toCluster tally, err error) {
	return b.writesDuring(ctx, func() error {
		p.Kill()
		if err := p.Start(); err != nil {
			return err
		}
		settled := time.Now().Add(gracePeriod)
		return errors.Join(p.WaitReady(ctx), pause(ctx, time.Until(settled)), b.idle(ctx))
	})
}

func (b *bench) restart(ctx context.Context, name string, p *process.Process) error {
	toKCP, toCluster, err := b.writesAcrossRestart(ctx, p)
	if err != nil {
		return err
	}
	// A process that never went back to work would write nothing either.
	if err := b.main.tenants[len(b.main.tenants)-1].sweep(ctx); err != nil {
		return err
	}
	memory, err := residentOf(p)
	if err != nil {
		return err
	}
	b.report.enter(name+"-restart-peak", memory.peak)
	b.report.enterWrites(name+"-restart-kcp", toKCP, 1)
	b.report.enterWrites(name+"-restart-cluster", toCluster, 1)
	return pause(ctx, aftermath)
}
