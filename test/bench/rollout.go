package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

const (
	// These are the limits on a workspace's mirrors, as docs/api.md states them.
	mirrorWritesAtOnce, mirrorWritesPerSecond = 50, 10
	maxPods                                   = 1000

	// rollingName is that of the Deployment, and of its namespace, by which the audit log tells it from the probes.
	rollingName = "web"
	nextImage   = "example.com/app:2"
)

// createRolling replaces the cluster with one that runs pods, so no other measure can follow it.
func (b *bench) createRolling(ctx context.Context) error {
	for _, f := range b.fleets() {
		f.group.Stop()
	}
	b.cluster.APIServer.Stop()
	b.cluster.Etcd.Stop()
	if err := binaries.Prepare(ctx, binaries.ControllerManager, binaries.Scheduler, binaries.Kwok); err != nil {
		return err
	}
	cluster, err := sandbox.StartCluster(ctx, b.group, "pods", sandbox.ClusterOptions{Depth: sandbox.WithPods})
	if err != nil {
		return err
	}
	b.cluster, b.clusterLog = cluster, auditLog{path: cluster.AuditLog()}
	if err := b.createFleet(ctx, &b.rolling, "rolling", quietLanes+1); err != nil {
		return err
	}
	return b.rolling.start()
}

// rollout measures what one tenant's pods cost kcp and the other tenants: in a rollout, and at rest.
func (b *bench) rollout(ctx context.Context) error {
	f := b.rolling
	neighbours, pods := side{name: f.name, lanes: f.tenants[:quietLanes]}, watchPods(ctx, f.tenants[quietLanes])
	half := max(b.Samples/isolationShare/2, 1)
	sample := func(series string, count int) func() error {
		return func() error { return b.sample(ctx, series, count, []side{neighbours}) }
	}
	settle := func() error {
		_, err := b.writesUntilNone(ctx)
		return err
	}
	for _, step := range []struct {
		what string
		run  func() error
	}{
		{"creating the namespace", func() error { return pods.tenant.enterNamespace(ctx, rollingName) }},
		{"creating the pods", func() error { return pods.tenant.createDeployment(ctx, rollingName, b.Pods) }},
		{"creating the neighbours' probes", func() error { return f.createProbes(ctx, neighbours.lanes) }},
		{"awaiting the mirrors", func() error { return pods.await(ctx, b.Pods, firstImage) }},
		{"awaiting the last write", settle},
		{"warming up", sample("warm-up", quietLanes)},
		{"latency before", sample("no-rollout", half)},
		{"awaiting the last write", settle},
		{"rolling out", func() error { return b.rollOut(ctx, pods, neighbours) }},
		{"latency after", sample("no-rollout", half)},
		{"awaiting the last write", settle},
	} {
		b.say("  " + step.what)
		if err := step.run(); err != nil {
			return fmt.Errorf("%s: %w", step.what, err)
		}
	}
	b.report.compare("beside-rollout", percentile(b.report.edits("rollout", f.name), 50), percentile(b.report.edits("no-rollout", f.name), 50))
	return b.podsAtRest(ctx, pods)
}

// rollOut changes the image, takes the neighbours' latency until the mirrors show that, and counts the writes.
func (b *bench) rollOut(ctx context.Context, pods podMirrors, neighbours side) error {
	started := time.Now()
	if err := pods.tenant.setImage(ctx, rollingName, nextImage); err != nil {
		return err
	}
	var mirrored atomic.Bool
	rolling := func() bool { return !mirrored.Load() }
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() error {
		defer mirrored.Store(true)
		return pods.await(bothCtx, b.Pods, nextImage)
	})
	both.Go(func() (err error) {
		for err == nil && rolling() {
			err = b.sampleWhile(bothCtx, "rollout", quietLanes, []side{neighbours}, rolling)
		}
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	if len(b.report.edits("rollout", neighbours.name)) == 0 {
		return errors.New("the rollout ended before a sample was taken")
	}
	writes, err := b.writesUntilNone(ctx)
	if err != nil {
		return err
	}
	var placements []types.UID
	for _, t := range neighbours.lanes {
		var p scheduling.Placement
		if err := t.client.Get(ctx, client.ObjectKey{Name: sandbox.DefaultPlacement}, &p); err != nil {
			return err
		}
		placements = append(placements, p.UID)
	}
	return b.report.enterRollout(writes, placements, started, b.Pods)
}

// enterRollout charges a rollout with every write but those that the samples cause: in the probes' namespace, and to the neighbours' Placements.
func (r *report) enterRollout(logged []write, neighbours []types.UID, started time.Time, pods int) error {
	writes := slices.DeleteFunc(slices.Clone(logged), func(w write) bool {
		return w.namespace == namespace || slices.Contains(neighbours, w.uid)
	})
	counts := tallyOf(writes)
	if counts["create pods"] < pods || counts["delete pods"] < pods {
		// A log that misses these would make the counts of zero worthless too.
		return fmt.Errorf("kcp's audit log shows too few writes to replace %d pods: %v", pods, counts)
	}
	if counts["update placements/status"] == tallyOf(logged)["update placements/status"] {
		return errors.New("kcp's audit log does not tell the neighbours' writes from the rollout's")
	}
	r.enterWrites("rollout-writes", counts, 1)
	r.enterWrites("rollout-pod-writes", counts, pods)
	enterRate := func(id string, writes []write) {
		seconds := slices.MaxFunc(writes, func(a, b write) int { return a.at.Compare(b.at) }).at.Sub(started).Seconds()
		r.compare(id, float64(len(writes))/seconds, mirrorWritesPerSecond+mirrorWritesAtOnce/seconds)
	}
	enterRate("rollout-rate", writes)
	enterRate("rollout-mirror-rate", slices.DeleteFunc(writes, func(w write) bool {
		return !slices.Contains([]string{"pods", "replicasets", "events"}, w.resource)
	}))
	return nil
}

// writesUntilNone returns kcp's unread writes, once there has been none for longer than the hub puts one off.
func (b *bench) writesUntilNone(ctx context.Context) ([]write, error) {
	all, err := b.kcpLog.list()
	for deadline := time.Now().Add(patience); err == nil; {
		pauseErr := pause(ctx, aftermath)
		more, readErr := b.kcpLog.list()
		if err = errors.Join(pauseErr, readErr, b.rolling.group.Err()); err == nil && len(more) == 0 {
			return all, nil
		}
		if all = append(all, more...); time.Now().After(deadline) {
			return nil, fmt.Errorf("the writes to kcp have not stopped in %v; the last were %v", patience, tallyOf(more))
		}
	}
	return nil, err
}

func (b *bench) podsAtRest(ctx context.Context, pods podMirrors) error {
	b.say("  at rest")
	atRest, _, err := b.writesDuring(ctx, nothing)
	if err != nil {
		return err
	}
	b.report.enterWrites("pods-rest-writes", atRest, 1)

	b.say("  restarting the syncer")
	restarted, _, err := b.writesAcrossRestart(ctx, b.rolling.syncer)
	if err != nil {
		return err
	}
	// A syncer that never went back to mirroring would write nothing either.
	if err := pods.tenant.patch(ctx, deployments, rollingName, map[string]any{"spec": map[string]any{"replicas": b.Pods - 1}}); err != nil {
		return err
	}
	if err := pods.await(ctx, b.Pods-1, nextImage); err != nil {
		return err
	}
	b.report.enterWrites("pods-restart-writes", restarted, 1)
	return nil
}
