package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// aftermath covers what the hub puts off after a change: a SyncTarget's counts wait up to five seconds.
const aftermath = 8 * time.Second

// synced is what a first sync took.
type synced struct {
	objects int
	took    time.Duration
	// copying is the time until the cluster had every copy.
	copying time.Duration
	writes  tally
	peaks   memories
	cpu     spent
}

func (s synced) perSecond() float64 { return float64(s.objects) / s.took.Seconds() }

// spent is the CPU time of a fleet's hub and syncer, and of the servers.
type spent struct{ hub, syncer, kcp, cluster time.Duration }

func (s spent) own() time.Duration { return s.hub + s.syncer }

// spentSoFar counts nothing for a hub or a syncer that is stopped.
func (b *bench) spentSoFar(f *fleet) (s spent, err error) {
	var errs [4]error
	s.hub, errs[0] = cpuTime(runningOf(f.hub)...)
	s.syncer, errs[1] = cpuTime(runningOf(f.syncer)...)
	s.kcp, errs[2] = cpuTime(b.kcp.Process)
	s.cluster, errs[3] = cpuTime(b.cluster.APIServer, b.cluster.Etcd)
	return s, errors.Join(errs[:]...)
}

func (b *bench) spentDuring(f *fleet, work func() error) (spent, error) {
	before, err := b.spentSoFar(f)
	if err == nil {
		err = work()
	}
	if err != nil {
		return spent{}, err
	}
	s, err := b.spentSoFar(f)
	return spent{s.hub - before.hub, s.syncer - before.syncer, s.kcp - before.kcp, s.cluster - before.cluster}, err
}

// timeSync times a stopped fleet, each of whose workspaces has so many new objects, from the start of its processes.
func (b *bench) timeSync(ctx context.Context, f *fleet, perWorkspace int) (s synced, err error) {
	s.objects = perWorkspace * len(f.tenants)
	if err := errors.Join(b.idle(ctx), b.kcpLog.skip(), b.clusterLog.skip()); err != nil {
		return s, err
	}

	started := time.Now()
	s.cpu, err = b.spentDuring(f, func() error {
		if err := f.start(); err != nil {
			return err
		}
		ended, err := f.awaitSynced(ctx)
		s.took = ended.Sub(started)
		return err
	})
	if err != nil {
		return s, err
	}

	errs := [4]error{pause(ctx, aftermath)}
	s.writes, errs[1] = b.kcpLog.writes()
	s.peaks, errs[2] = f.peaks()
	s.copying, errs[3] = b.untilCopied(started, s.objects)
	if err := errors.Join(errs[:]...); err != nil {
		return s, err
	}
	if s.writes.records() < s.objects {
		// A log that misses these would make every later count of zero worthless.
		return s, fmt.Errorf("kcp's audit log shows too few writes for %d records: %v", s.objects, s.writes)
	}
	return s, nil
}

// untilCopied reads from the cluster's log when the last of so many ConfigMaps was applied.
func (b *bench) untilCopied(started time.Time, objects int) (time.Duration, error) {
	writes, err := b.clusterLog.list()
	writes = slices.DeleteFunc(writes, func(w write) bool { return w.resource != configMaps.Resource })
	if err != nil || len(writes) < objects {
		return 0, errors.Join(err, fmt.Errorf("the cluster's audit log shows %d writes for %d copies", len(writes), objects))
	}
	return writes[len(writes)-1].at.Sub(started), nil
}

func (b *bench) syncHost(ctx context.Context) (err error) {
	if b.host.firstSync, err = b.timeSync(ctx, b.host, b.perWorkspace()); err != nil {
		return err
	}
	return b.handToFloor(ctx)
}

func (b *bench) syncMain(ctx context.Context) error {
	work, ctx := errgroup.WithContext(ctx)
	if b.profilePath != "" {
		work.Go(func() error {
			if err := b.profileKCP(ctx); err != nil && ctx.Err() == nil {
				b.say("Going on without a profile: " + err.Error())
			}
			return nil
		})
	}
	work.Go(func() (err error) {
		b.main.firstSync, err = b.timeSync(ctx, b.main, b.perWorkspace())
		return err
	})
	if err := work.Wait(); err != nil || !b.wants(measureWrites) {
		return err
	}
	b.report.enterWrites("sync-writes", b.main.firstSync.writes, b.Objects)
	return nil
}

func (b *bench) syncSmall(ctx context.Context) (err error) {
	defer b.small.stop()
	if b.small.firstSync, err = b.timeSync(ctx, b.small, b.perWorkspace()); err != nil || !b.wants(measureScaling) {
		return err
	}
	perObject := func(id string, total func(synced) float64) {
		of := func(f *fleet) float64 { return total(f.firstSync) / float64(f.firstSync.objects) }
		b.report.compare(id, of(b.main), (of(b.host)+of(b.small))/2)
	}
	perObject("scaling-time", func(s synced) float64 { return milliseconds(s.took) })
	perObject("scaling-own-cpu", func(s synced) float64 { return milliseconds(s.cpu.own()) })
	perObject("scaling-kcp-cpu", func(s synced) float64 { return milliseconds(s.cpu.kcp) })
	perObject("scaling-cluster-cpu", func(s synced) float64 { return milliseconds(s.cpu.cluster) })
	// Most of a small process's memory is its program, which would hide any growth.
	perObject("scaling-hub", func(s synced) float64 { return (s.peaks.hub - b.small.empty.hub) * 1024 })
	perObject("scaling-syncer", func(s synced) float64 { return (s.peaks.syncer - b.small.empty.syncer) * 1024 })
	return nil
}
