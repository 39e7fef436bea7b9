package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// aftermath covers what the hub puts off after a change: a SyncTarget's counts wait two seconds.
const aftermath = 4 * time.Second

// synced is what a first sync took.
type synced struct {
	objects     int
	took        time.Duration
	writes      tally
	hub, syncer resident
	cpu         spent
}

// spent is the CPU time of a fleet's hub and syncer, and of the servers.
type spent struct{ own, kcp, cluster time.Duration }

func (b *bench) spentSoFar(f *fleet) (s spent, err error) {
	var errs [3]error
	s.own, errs[0] = cpuTime(f.running()...)
	s.kcp, errs[1] = cpuTime(b.kcp.Process)
	s.cluster, errs[2] = cpuTime(b.cluster.APIServer, b.cluster.Etcd)
	return s, errors.Join(errs[:]...)
}

func (s spent) since(before spent) spent {
	return spent{s.own - before.own, s.kcp - before.kcp, s.cluster - before.cluster}
}

// firstSync creates a stopped fleet's objects, and times it from the start of its processes.
func (b *bench) firstSync(ctx context.Context, f *fleet) (synced, error) {
	s := synced{objects: b.perWorkspace() * len(f.tenants)}
	err := f.eachObject(ctx, b.perWorkspace(), func(ctx context.Context, t *tenant, name string) error {
		return t.create(ctx, name, b.ObjectBytes, nil)
	})
	if err != nil {
		return s, err
	}
	if err := errors.Join(b.idle(ctx), b.kcpLog.skip()); err != nil {
		return s, err
	}

	before, err := b.spentSoFar(f)
	if err != nil {
		return s, err
	}
	started := time.Now()
	if err := f.start(); err != nil {
		return s, err
	}
	ended, err := f.awaitSynced(ctx)
	if err != nil {
		return s, err
	}
	after, err := b.spentSoFar(f)
	if err != nil {
		return s, err
	}
	s.took, s.cpu = ended.Sub(started), after.since(before)

	errs := [4]error{pause(ctx, aftermath)}
	s.writes, errs[1] = b.kcpLog.writes()
	s.hub, errs[2] = residentOf(f.hub)
	s.syncer, errs[3] = residentOf(f.syncer)
	if err := errors.Join(errs[:]...); err != nil {
		return s, err
	}
	if s.writes.records() < s.objects {
		// A log that misses these would make every later count of zero worthless.
		return s, fmt.Errorf("kcp's audit log shows too few writes for %d records: %v", s.objects, s.writes)
	}
	return s, nil
}

func (b *bench) syncSmall(ctx context.Context) (err error) {
	defer b.small.stop()
	b.smallSync, err = b.firstSync(ctx, b.small)
	return err
}

func (b *bench) syncMain(ctx context.Context) (err error) {
	if b.mainSync, err = b.firstSync(ctx, b.main); err != nil {
		return err
	}
	if b.wants(measureWrites) {
		b.report.enterWrites("sync-writes", b.mainSync.writes, b.Objects)
	}
	if b.wants(measureScaling) {
		perObject := func(id string, total func(synced) float64) {
			b.report.compare(id, total(b.mainSync)/float64(b.mainSync.objects), total(b.smallSync)/float64(b.smallSync.objects))
		}
		perObject("scaling-time", func(s synced) float64 { return milliseconds(s.took) })
		perObject("scaling-own-cpu", func(s synced) float64 { return milliseconds(s.cpu.own) })
		perObject("scaling-kcp-cpu", func(s synced) float64 { return milliseconds(s.cpu.kcp) })
		perObject("scaling-cluster-cpu", func(s synced) float64 { return milliseconds(s.cpu.cluster) })
		perObject("scaling-hub", func(s synced) float64 { return s.hub.peak * 1024 })
		perObject("scaling-syncer", func(s synced) float64 { return s.syncer.peak * 1024 })
	}
	return nil
}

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

func (b *bench) restart(ctx context.Context, name string, p *process.Process) error {
	toKCP, toCluster, err := b.writesDuring(ctx, func() error {
		p.Kill()
		if err := p.Start(); err != nil {
			return err
		}
		return errors.Join(p.WaitReady(ctx), b.idle(ctx))
	})
	if err != nil {
		return err
	}
	// A process that never went back to work would write nothing either.
	if err := b.main.tenants[len(b.main.tenants)-1].sweep(ctx); err != nil {
		return err
	}
	b.report.enterWrites(name+"-restart-kcp", toKCP, 1)
	b.report.enterWrites(name+"-restart-cluster", toCluster, 1)
	return pause(ctx, aftermath)
}
