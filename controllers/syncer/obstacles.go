package syncer

import (
	"context"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

const (
	// wakeDelay gathers changes into one look at the failures.
	wakeDelay = 50 * time.Millisecond
	// changeLifetime outlasts a request that hangs across a change, and the wait for an early attempt.
	changeLifetime = 2 * time.Minute
	// obstacleRetry is slow, since a cluster may lack the kind for good, and a syncer the right.
	obstacleRetry = 30 * time.Second
)

// failuresKind makes a key stand for what has failed in its workspace, or in all. No API group has a space.
var failuresKind = schema.GroupKind{Group: "what has failed", Kind: "Failure"}

// obstacles knows when whatever can refuse a request has last changed on the cluster. Only speed
// depends on it: a change that it misses is found by the back-off.
type obstacles struct {
	inventory *inventory
	// changed holds a time.Time for each obstacleIn.
	changed *cache.Expiring
	// addresses has a member while the target syncs Services.
	addresses roster.Roster[provider.Kind, roster.Runner]
}

// obstacleIn has no namespace for the whole cluster.
type obstacleIn struct {
	obstacle         decide.Obstacle
	clusterNamespace string
}

// change is what a watch has seen of an object.
type change struct {
	mirror.Key
	isNew, isGone bool
}

func newObstacles(i *inventory) *obstacles {
	return &obstacles{inventory: i, changed: cache.NewExpiring()}
}

func (o *obstacles) Run(ctx context.Context) {
	noting := func(obstacle decide.Obstacle) func(change) {
		return func(c change) { o.note(obstacle, c.Namespace) }
	}
	watches := []roster.Runner{
		o.watch(cluster.GuardrailResources[resourceQuotaKind], noting(decide.Quotas)),
		o.watch(cluster.GuardrailResources["LimitRange"], noting(decide.Admission)),
		o.watch(cluster.NamespaceKind.GroupVersionResource(), func(c change) {
			if c.isGone {
				o.note(decide.Names, "")
			} else if !c.isNew {
				o.note(decide.Admission, c.Name)
			}
		}),
	}
	for _, resource := range provider.AdmissionResources {
		watches = append(watches, o.watch(resource, noting(decide.Admission)))
	}
	for _, resource := range provider.RBACResources {
		watches = append(watches, o.watch(resource, noting(decide.Rights)))
	}
	roster.RunAll(ctx, watches...)
}

// watchAddresses follows the kinds that the target syncs: without Services, the syncer has no right to see any.
func (o *obstacles) watchAddresses(ctx context.Context, listed []provider.Kind) {
	kinds := slices.DeleteFunc(slices.Clone(listed), func(kind provider.Kind) bool { return kind.GroupKind() != copies.ServiceKind })
	o.addresses.Set(ctx, kinds, func(kind provider.Kind) roster.Runner {
		return o.watch(kind.GroupVersionResource(), func(c change) {
			if !c.isNew {
				o.note(decide.Addresses, "")
			}
		})
	})
}

// watch keeps only names and versions.
func (o *obstacles) watch(resource schema.GroupVersionResource, changed func(change)) roster.Runner {
	return mirror.New(mirror.Config[struct{}]{
		Name: resource.Resource + " (for retries)", RetryEvery: obstacleRetry,
		Source:   mirror.FromResource(o.inventory.client.Metadata.Resource(resource)),
		Convert:  func(client.Object) *struct{} { return &struct{}{} },
		OnChange: func(k mirror.Key, before, after *struct{}) { changed(change{k, before == nil, after == nil}) },
	})
}

func (o *obstacles) note(obstacle decide.Obstacle, clusterNamespace string) {
	failures := key{kind: failuresKind}
	if copied := o.inventory.namespace(clusterNamespace); copied != nil {
		failures.workspace = copied.Stamp.Workspace
	} else if clusterNamespace != "" {
		return
	}
	o.changed.Set(obstacleIn{obstacle, clusterNamespace}, time.Now(), changeLifetime)
	o.inventory.queue.enqueueAfter(failures, wakeDelay)
}

// changesFor returns the changes that concern an object or a namespace.
func (c *caches) changesFor(k key) decide.Changes {
	return func(obstacle decide.Obstacle) (last time.Time) {
		for _, namespace := range []string{"", c.clusterNamespace(k.origin())} {
			if at, found := c.cluster.obstacles.changed.Get(obstacleIn{obstacle, namespace}); found && at.(time.Time).After(last) {
				last = at.(time.Time)
			}
		}
		return last
	}
}

// woken makes a failed attempt due if it is time for an early one.
func (c *caches) woken(k key, retry decide.Retry) decide.Retry {
	return retry.Woken(k.kind, c.changesFor(k), time.Now())
}

// wakeFailure enqueues a key for its next early attempt, if it has one. A reconciler calls it once it has
// stored the Retry, since wakeFailures passes over an attempt that is under way.
func (c *caches) wakeFailure(k key, retry decide.Retry) {
	if at, wakes := retry.WakesAt(k.kind, c.changesFor(k)); wakes {
		c.queue.enqueueAfter(k, time.Until(at))
	}
}

// wakeFailures looks at the failures of one workspace, or of all.
func (c *caches) wakeFailures(workspace logicalcluster.Name) {
	for k, retry := range c.namespaceRetries.of(workspace) {
		c.wakeFailure(k, retry)
	}
	for k, state := range c.objects.of(workspace) {
		c.wakeFailure(k, state.retry)
	}
}
