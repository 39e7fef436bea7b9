// Package syncer copies the objects that are placed on one SyncTarget to its
// cluster, and reports what became of each.
//
// Work comes at three levels. A workspace's task wakes its namespaces. A
// namespace's task finds out where the namespace stands, with evidence where that
// means deleting, and wakes its objects when that changes. An object's task
// applies or deletes one copy, and writes its record and status.
package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/internal/workers"
	"github.com/landfall-project/landfall/report"
)

// Options configures a syncer. A zero field, other than Target, has its default.
type Options struct {
	// Target is the name of the SyncTarget.
	Target string
	// HeartbeatInterval defaults to 10 seconds.
	HeartbeatInterval time.Duration
	// Workers is how many objects are synced at once. It defaults to 16.
	Workers int
	Policy  report.Policy
	// OnReady, if set, is called after the first heartbeat.
	OnReady func()
}

type syncer struct {
	options  Options
	target   workload.TargetReference
	owner    copies.Owner
	provider *kcp.Client
	// access names the target's export, its bindings, and its namespace in the provider workspace.
	access string

	settings   atomic.Pointer[settings]
	cluster    *cluster
	shards     roster.Roster[string, *shard]
	departures *mirror.Mirror[departure]
	targets    *mirror.Mirror[workload.SyncTarget]
	export     *shards.Follower
	outages    outages

	queue *fairqueue.Queue[task]
	pool  *workers.Pool[task]
	// epoch grows with each change after which every object needs another look.
	epoch     atomic.Int64
	standings standings
	memories  memories
	retries   *allowance
	events    *eventSender
	// beatNow asks for a heartbeat ahead of time.
	beatNow chan struct{}
	// capped is held while a namespace is created under a cap.
	capped sync.Mutex
}

// Run syncs until ctx ends. kcpConfig points at the provider workspace. It returns
// an error if it cannot start, or if the SyncTarget goes. It outlasts an upgrade of kcp.
func Run(ctx context.Context, kcpConfig, clusterConfig *rest.Config, options Options) error {
	options.HeartbeatInterval = cmp.Or(options.HeartbeatInterval, 10*time.Second)
	options.Workers = cmp.Or(options.Workers, 16)
	options.Policy = options.Policy.WithDefaults()
	registerMetrics()
	if options.OnReady != nil {
		options.OnReady = sync.OnceFunc(options.OnReady)
	}
	return kcp.RunAcrossUpgrades(ctx, kcpConfig, func(ctx context.Context, providerClient *kcp.Client) (kcp.Work, error) {
		s, err := newSyncer(ctx, providerClient, clusterConfig, options)
		if err != nil {
			return nil, err
		}
		return s.run, nil
	})
}

func newSyncer(ctx context.Context, providerClient *kcp.Client, clusterConfig *rest.Config, options Options) (*syncer, error) {
	target := &workload.SyncTarget{}
	err := providerClient.Get(ctx, client.ObjectKey{Name: options.Target}, target)
	if err != nil {
		return nil, fmt.Errorf("reading the SyncTarget %s: %w", options.Target, err)
	}

	s := &syncer{
		options:  options,
		target:   workload.TargetReference{Name: target.Name, UID: target.UID},
		owner:    copies.OwnerOf(logicalcluster.From(target), target.Name),
		provider: providerClient,
		access:   provider.TargetName(target.Name, target.UID),
		queue:    fairqueue.New(options.Workers, task.flow),
		retries:  newAllowance(retriesPerSecond, retriesPerSecond),
		events:   newEventSender(),
		beatNow:  make(chan struct{}, 1),
	}
	if s.cluster, err = s.newCluster(clusterConfig); err != nil {
		return nil, err
	}
	s.outages.reported(target.Status.UnreachableShards, target.Status.UnseenWorkspaces)
	s.pool = workers.New("syncer", options.Workers, s.queue, s.reconcile)
	s.departures = mirror.New(mirror.Config[departure]{
		Name:    "departures",
		Source:  mirror.FromClient(providerClient, &corev1.ConfigMapList{}, s.access),
		Convert: departureFrom,
		OnChange: func(_ mirror.Key, before, after *departure) {
			s.wake(workspaceTask(cmp.Or(after, before).Workspace))
		},
	})
	return s, nil
}

func (s *syncer) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(log.IntoContext(ctx, log.FromContext(ctx).WithValues("target", s.target.Name)))
	defer stop(nil)
	followSettings := s.watchSettings(ctx, stop)
	roster.RunAll(ctx, s.pool, roster.Func(s.watchCluster), s.departures, s.events, roster.Func(s.beat), followSettings)
	if cause := context.Cause(ctx); errors.Is(cause, errTargetGone) {
		return cause
	}
	return nil
}
