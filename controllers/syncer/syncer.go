// Package syncer copies the objects that are placed on one SyncTarget to its
// cluster, and reports what became of each.
//
// Three reconcilers share one queue. That of a workspace enqueues its namespaces,
// and finishes its departure. That of a namespace finds out where the namespace
// stands, with evidence where that means deleting, and enqueues its objects when
// that changes. That of an object applies or deletes one copy, and writes its record
// and status. Each reads the caches, asks the package decide, and acts.
//
// Two more have queues of their own, and ask the package pods. One keeps a workspace's
// mirrors of its pods, and the other answers requests, such as for logs or a check.
package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/report"
)

// DefaultRelistInterval is the default of Options.RelistInterval.
const DefaultRelistInterval = 5 * time.Minute

// Options configures a syncer. A zero field, other than Target, has its default.
type Options struct {
	// Target is the name of the SyncTarget.
	Target string
	// HeartbeatInterval defaults to 10 seconds.
	HeartbeatInterval time.Duration
	// RelistInterval is the longest time between lists of what is on the cluster,
	// which find the changes that no watch reports. It defaults to DefaultRelistInterval.
	RelistInterval time.Duration
	// Workers is how many objects are synced at once. It defaults to 16.
	Workers int
	// MaxRequestsPerWorkspace is how many requests one workspace can have in flight. One that
	// takes over a second gives up its worker, and still counts here. It defaults to twice Workers.
	MaxRequestsPerWorkspace int
	// MaxObjectsPerWorkspace and MaxBytesPerWorkspace bound what one workspace has on the
	// cluster. Past either, its new objects are refused. They default to 25,000 and 128 MiB.
	MaxObjectsPerWorkspace int
	MaxBytesPerWorkspace   int64
	Policy                 report.Policy
	// OnReady, if set, is called after the first heartbeat.
	OnReady func()
}

func (o Options) probeTimeout() time.Duration { return max(o.HeartbeatInterval, 5*time.Second) }

// Run syncs until ctx ends. kcpConfig points at the provider workspace. It returns
// an error if it cannot start, if the SyncTarget goes, or if it belongs to another
// cluster. It outlasts an upgrade of kcp.
func Run(ctx context.Context, kcpConfig, clusterConfig *rest.Config, options Options) error {
	options.HeartbeatInterval = cmp.Or(options.HeartbeatInterval, 10*time.Second)
	options.RelistInterval = cmp.Or(options.RelistInterval, DefaultRelistInterval)
	options.Workers = cmp.Or(options.Workers, 16)
	options.Policy = options.Policy.WithDefaults()
	registerMetrics()
	if options.OnReady != nil {
		options.OnReady = sync.OnceFunc(options.OnReady)
	}
	return kcp.RunAcrossUpgrades(ctx, kcpConfig, func(ctx context.Context, providerClient *kcp.Client) (kcp.Work, error) {
		target := &workload.SyncTarget{}
		if err := providerClient.Get(ctx, client.ObjectKey{Name: options.Target}, target); err != nil {
			return nil, fmt.Errorf("reading the SyncTarget %s: %w", options.Target, err)
		}
		return func(ctx context.Context) error { return run(ctx, providerClient, clusterConfig, target, options) }, nil
	})
}

func run(ctx context.Context, providerClient *kcp.Client, clusterConfig *rest.Config, target *workload.SyncTarget, options Options) error {
	ctx, stop := context.WithCancelCause(log.IntoContext(ctx, log.FromContext(ctx).WithValues("target", target.Name)))
	defer stop(nil)

	finder, err := provider.NewClusterFinder(clusterConfig)
	if err != nil {
		return err
	}
	tie := &tie{kcp: providerClient, target: target, finder: finder, stop: stop}
	clusterClient, err := cluster.New(tie.guarded(clusterConfig), copies.OwnerOf(logicalcluster.From(target), target.Name))
	if err != nil {
		return err
	}
	if tie.checkAtStart(ctx, options.probeTimeout()); provider.IsWrongCluster(context.Cause(ctx)) {
		return context.Cause(ctx)
	}

	queue := newQueue(options.Workers)
	queue.keys.SetTenantLimit(options.MaxRequestsPerWorkspace)
	caches := newCaches(providerClient, clusterClient, target, options, queue)
	ctx = log.IntoContext(ctx, caches.paths.Logger(log.FromContext(ctx)))
	settings := newSettingsWatcher(ctx, stop, caches)
	outages := &outages{caches: caches, settings: settings}
	outages.reported(outageReport{target.Status.UnreachableShards, target.Status.UnseenWorkspaces, target.Status.BlockedWorkspaces})
	events := newEventSender()
	records := &recordWriter{events: events, outages: outages}
	retryLimit := newWorkspaceRateLimiter(retriesPerSecond, retriesPerSecond)
	quotaLimit := newWorkspaceRateLimiter(quotaWritesPerSecond, quotaWritesAtOnce)

	workspaces := &workspaceReconciler{caches: caches}
	namespaces := &namespaceReconciler{caches: caches, retryLimit: retryLimit, quotaLimit: quotaLimit, records: records, outages: outages}
	objects := &objectReconciler{caches: caches, retryLimit: retryLimit, records: records}
	pool := workers.New("syncer", options.Workers, queue.keys, func(ctx context.Context, k key) (time.Duration, error) {
		switch ctx := kcp.In(ctx, k.workspace); {
		case caches.settings.Load() == nil:
			return 0, nil // The first settings enqueue everything.
		case k.kind == copies.NamespaceKind:
			defer caches.dropUnplacedContent(k)
			return namespaces.Reconcile(ctx, k)
		case k.kind == mentionsKind:
			caches.wakeMentions(k.origin())
			return 0, nil
		case k.kind == failuresKind:
			caches.wakeFailures(k.workspace)
			return 0, nil
		case k.namespace == "":
			return workspaces.Reconcile(ctx, k.workspace)
		default:
			return objects.Reconcile(ctx, k)
		}
	})
	mirrors := newMirrorPool(caches)
	queue.enqueueAfter, queue.wakeMirrors = pool.AddAfter, mirrors.AddAfter
	checks, err := newCheckAnswerer(caches)
	if err != nil {
		return err
	}
	answers := &requestReconciler{caches: caches, limiter: newWorkspaceRateLimiter(requestsPerSecond, requestsAtOnce), checks: checks}
	requests := workers.New("requests", requestWorkers, queue.requests, answers.Reconcile)
	heartbeat := &heartbeat{options: options, caches: caches, outages: outages, tie: tie}

	roster.RunAll(ctx, pool, mirrors, requests, checks.standIns, caches.cluster, caches.departures, settings, events, heartbeat)
	if cause := context.Cause(ctx); errors.Is(cause, errTargetGone) || provider.IsWrongCluster(cause) {
		return cause
	}
	return nil
}
