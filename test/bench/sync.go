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

// firstSync times a stopped fleet from the start of its processes.
func (b *bench) firstSync(ctx context.Context, f *fleet) (synced, error) {
	s := synced{objects: b.perWorkspace() * len(f.tenants)}
	if err := errors.Join(b.idle(ctx), b.kcpLog.skip(), b.clusterLog.skip()); err != nil {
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
	if b.host.firstSync, err = b.firstSync(ctx, b.host); err != nil {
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
		b.main.firstSync, err = b.firstSync(ctx, b.main)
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
	if b.small.firstSync, err = b.firstSync(ctx, b.small); err != nil || !b.wants(measureScaling) {
		return err
	}
	perObject := func(id string, total func(synced) float64) {
		of := func(f *fleet) float64 { return total(f.firstSync) / float64(f.firstSync.objects) }
		b.report.compare(id, of(b.main), (of(b.host)+of(b.small))/2)
	}
	perObject("scaling-time", func(s synced) float64 { return milliseconds(s.took) })
	perObject("scaling-own-cpu", func(s synced) float64 { return milliseconds(s.cpu.own) })
	perObject("scaling-kcp-cpu", func(s synced) float64 { return milliseconds(s.cpu.kcp) })
	perObject("scaling-cluster-cpu", func(s synced) float64 { return milliseconds(s.cpu.cluster) })
	// Most of a small process's memory is its program, which would hide any growth.
	perObject("scaling-hub", func(s synced) float64 { return (s.peaks.hub - b.small.empty.hub) * 1024 })
	perObject("scaling-syncer", func(s synced) float64 { return (s.peaks.syncer - b.small.empty.syncer) * 1024 })
	return nil
}
