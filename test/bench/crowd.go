package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox"
)

// editInterval spaces edits out, so that the hub can merge no more of them under one Placement than under the other.
const editInterval = 10 * time.Millisecond

func (b *bench) createCrowd(ctx context.Context) (err error) {
	if b.crowd != nil {
		return nil
	}
	if b.crowd, err = newTenant(ctx, b.kcp, b.main, "crowd", sandbox.User); err != nil {
		return err
	}
	return b.crowd.await(ctx, b.crowd.allSynced())
}

func (b *bench) hubCPU(ctx context.Context) error {
	if err := b.createCrowd(ctx); err != nil {
		return err
	}
	err := each(ctx, b.Objects, writers, func(ctx context.Context, i int) error { return b.crowd.create(ctx, objectName(i), b.ObjectBytes, nil) })
	if err != nil {
		return err
	}
	if err := b.crowd.await(ctx, b.crowd.allSynced()); err != nil {
		return err
	}
	ordinary, err := b.cpuPerRecord(ctx, b.main.tenants[len(b.main.tenants)-1], b.perWorkspace())
	if err != nil {
		return err
	}
	crowded, err := b.cpuPerRecord(ctx, b.crowd, b.Objects)
	if err == nil {
		b.report.compare("hub-cpu", crowded, ordinary)
	}
	return err
}

// cpuPerRecord edits a tenant's objects in turn, and returns the hub's milliseconds for each record written.
func (b *bench) cpuPerRecord(ctx context.Context, t *tenant, objects int) (float64, error) {
	if err := errors.Join(b.idle(ctx), b.kcpLog.skip()); err != nil {
		return 0, err
	}
	before, err := cpuTime(b.main.hub)
	if err != nil {
		return 0, err
	}
	turns := time.NewTicker(editInterval)
	defer turns.Stop()
	for i := range b.Edits {
		<-turns.C
		if err := t.edit(ctx, objectName(i%objects), b.ObjectBytes); err != nil {
			return 0, err
		}
		// An ordinary Placement's objects come round again, and two edits must not become one record.
		if (i+1)%b.perWorkspace() == 0 || i+1 == b.Edits {
			if err := t.sweep(ctx); err != nil {
				return 0, err
			}
		}
	}
	after, cpuErr := cpuTime(b.main.hub)
	writes, logErr := b.kcpLog.writes()
	if err := errors.Join(cpuErr, logErr); err != nil {
		return 0, err
	}
	if writes.records() < b.Edits {
		return 0, fmt.Errorf("%d edits changed only %d records", b.Edits, writes.records())
	}
	return milliseconds(after-before) / float64(writes.records()), nil
}

// failures gives the crowd objects that the cluster refuses, and leaves them failing.
func (b *bench) failures(ctx context.Context) error {
	if err := b.createCrowd(ctx); err != nil {
		return err
	}
	err := each(ctx, b.Failing, writers, func(ctx context.Context, i int) error {
		return b.crowd.create(ctx, fmt.Sprint("refused-", i), b.ObjectBytes, refusedLabels)
	})
	if err != nil {
		return err
	}
	if err := b.crowd.await(ctx, b.crowd.settled(int32(b.Failing))); err != nil {
		return err
	}
	if err := pause(ctx, aftermath); err != nil || !b.wants(measureWrites) {
		return err
	}
	// Retries back off, so a window that began at any time might hold none.
	toKCP, attempts, err := b.writesDuring(ctx, func() error { return b.awaitRetry(ctx) })
	if err != nil {
		return err
	}
	b.report.Writes["repeated-attempts"] = attempts
	b.report.enterWrites("repeat-writes", toKCP, 1)
	return nil
}

// awaitRetry returns once the cluster's log has a write that is not yet counted.
func (b *bench) awaitRetry(ctx context.Context) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		ahead := b.clusterLog
		if attempts, err := ahead.writes(); err != nil || attempts.total() > 0 {
			return err
		}
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
	return fmt.Errorf("no failure was repeated in %v", patience)
}
