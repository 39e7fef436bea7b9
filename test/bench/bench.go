package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/discovery"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// patience bounds each wait, the first sync included.
const patience = 15 * time.Minute

// bench is one run. Its steps share servers, workspaces and objects.
type bench struct {
	options
	group  *process.Group
	report *report
	// abort ends the run from the background.
	abort context.CancelCauseFunc

	kcp                *sandbox.KCP
	cluster            *sandbox.Cluster
	kcpLog, clusterLog auditLog

	// host and small are each a tenth of main. Their first syncs, one on either side of
	// main's, are the baseline for scaling. After its own, host belongs to the floor.
	main, host, small *fleet
	floor             *floor
	// shared is the fleet in which some workspaces go past their limits.
	shared *fleet
	// checking has the admission endpoint on, and unchecked is its twin without.
	checking, unchecked *fleet
	// rolling is the fleet whose cluster runs pods.
	rolling *fleet
	// deep grows in objects, and wide in workspaces.
	deep, wide *fleet
	// crowd is a workspace of main that holds very many objects.
	crowd *tenant

	floorSync floorSync
}

func (b *bench) run(ctx context.Context) error {
	ctx, b.abort = context.WithCancelCause(ctx)
	defer b.abort(nil)
	hosted, twinned := b.wants(measureLatency, measureStatus, measureNoisy, measureSync, measureScaling), b.wants(measureMemory, measureScaling)
	// A machine's speed drifts, so each baseline is taken next to what it is compared
	// with, and on both sides of it if that takes minutes.
	for _, step := range []struct {
		what   string
		wanted bool
		run    func(context.Context) error
	}{
		{"Starting kcp and the cluster", true, b.startServers},
		{"Creating the floor's fleet", hosted, b.createHost},
		{"Creating the small fleet", twinned, b.createSmall},
		{"Creating the main fleet", b.wants(mainMeasures...), b.createMain},
		{"Creating their objects", b.wants(mainMeasures...), b.createObjects},
		{"First sync of the floor's fleet", hosted, b.syncHost},
		{"First sync by the floor, first half", b.wants(measureSync), b.startFloorSync},
		{"First sync of the main fleet", b.wants(mainMeasures...), b.syncMain},
		{"First sync by the floor, second half", b.wants(measureSync), b.endFloorSync},
		{"Applies alone", b.wants(measureSync), b.applyOnly},
		{"First sync of the small fleet", twinned, b.syncSmall},
		{"At rest", b.wants(measureWrites, measureMemory), b.atRest},
		{"Restarts", b.wants(measureRestart), b.restarts},
		{"The hub's CPU time", b.wants(measureCPU), b.hubCPU},
		{"Creating the probes", b.wants(measureLatency, measureStatus, measureNoisy), b.startProbes},
		{"Latency", b.wants(measureLatency, measureNoisy), b.quietLatency},
		{"Status and causes", b.wants(measureStatus), b.statusLatency},
		{"Healing", b.wants(measureHealing), b.healing},
		{"Failing objects", b.wants(measureNoisy, measureWrites), b.failures},
		{"Latency beside them", b.wants(measureNoisy), b.noisyLatency},
		{"Large objects", b.wants(measureMemory), b.largeObjects},
		{"Creating the shared fleet", b.wants(measureIsolation, measureUnplaced), b.createShared},
		{"Latency beside neighbours", b.wants(measureIsolation), b.isolation},
		{"Objects that are not placed", b.wants(measureUnplaced), b.unplacedMemory},
		{"Creating fleets with and without the admission endpoint", b.wants(measureCheck), b.createChecking},
		{"Checks", b.wants(measureCheck), b.checks},
		{"Applies beside the endpoint", b.wants(measureCheck), b.endpointCost},
		{"Creating a fleet on a cluster that runs pods", b.wants(measureRollout), b.createRolling},
		{"A rollout", b.wants(measureRollout), b.rollout},
		{"Many objects in one workspace", b.wants(measureDeep), b.deepen},
		{"Many workspaces", b.wants(measureWide), b.widen},
	} {
		if !step.wanted {
			continue
		}
		b.say(step.what)
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.what, errors.Join(context.Cause(ctx), err))
		}
	}
	b.say("Done")
	return nil
}

// fleets returns those that the run has created.
func (b *bench) fleets() []*fleet {
	return slices.DeleteFunc([]*fleet{b.main, b.host, b.small, b.shared, b.checking, b.unchecked, b.rolling, b.deep, b.wide}, func(f *fleet) bool { return f == nil })
}

func (b *bench) say(line string) {
	fmt.Fprintf(os.Stderr, "%4.0fs  %s\n", time.Since(b.report.Started).Seconds(), line)
}

func (b *bench) stop() {
	for _, f := range b.fleets() {
		f.group.Stop()
	}
	b.group.Stop()
}

func (b *bench) startServers(ctx context.Context) error {
	if err := binaries.Prepare(ctx, binaries.KCP, binaries.Etcd, binaries.APIServer, binaries.Kubectl); err != nil {
		return err
	}
	policy := b.group.Path("kcp-audit-policy.yaml")
	if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	b.kcpLog.path = b.group.Path("kcp-audit.jsonl")
	var starts errgroup.Group
	starts.Go(func() (err error) {
		b.kcp, err = sandbox.StartKCP(ctx, b.group, "--audit-policy-file="+policy, "--audit-log-path="+b.kcpLog.path, "--audit-log-maxsize=100000")
		return err
	})
	starts.Go(func() (err error) {
		b.cluster, err = sandbox.StartCluster(ctx, b.group, "bench", sandbox.ClusterOptions{Depth: sandbox.APIOnly})
		return err
	})
	if err := starts.Wait(); err != nil {
		return err
	}
	b.clusterLog.path = b.cluster.AuditLog()
	return errors.Join(b.cluster.Admin.Apply(ctx, refusalPolicy), b.readVersions(ctx))
}

func (b *bench) readVersions(ctx context.Context) error {
	versionOf := func(account *sandbox.Account) (string, error) {
		client, err := discovery.NewDiscoveryClientForConfig(account.Config)
		if err != nil {
			return "", err
		}
		info, err := client.ServerVersion()
		if err != nil {
			return "", err
		}
		return info.GitVersion, nil
	}
	landfall, err := binaries.Command(ctx, binaries.Landfall)
	if err != nil {
		return err
	}
	printed, landfallErr := b.kcp.Admin.Command(ctx, landfall, "--version").Output()
	kcp, kcpErr := versionOf(b.kcp.Admin)
	kubernetes, kubernetesErr := versionOf(b.cluster.Admin)
	b.report.Versions = versions{Landfall: strings.TrimSpace(string(printed)), KCP: kcp, Kubernetes: kubernetes, Go: runtime.Version()}
	return errors.Join(landfallErr, kcpErr, kubernetesErr)
}

// idle waits until the servers, and whichever of Landfall's processes run, have nothing to do.
func (b *bench) idle(ctx context.Context) error {
	running := []*process.Process{b.kcp.Process, b.cluster.APIServer}
	for _, f := range b.fleets() {
		running = append(running, f.running()...)
	}
	idle, err := awaitIdle(ctx, running...)
	if err == nil && !idle {
		b.say("The servers are still busy; going on")
	}
	return err
}

// each calls do for 0 to count-1, so many at a time, and stops at the first error.
func each(ctx context.Context, count, atOnce int, do func(ctx context.Context, i int) error) error {
	calls, callCtx := errgroup.WithContext(ctx)
	calls.SetLimit(atOnce)
	for i := 0; i < count && callCtx.Err() == nil; i++ {
		calls.Go(func() error { return do(callCtx, i) })
	}
	if err := calls.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
