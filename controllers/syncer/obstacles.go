package syncer

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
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

func newObstacles(i *inventory) *obstacles {
	return &obstacles{inventory: i, changed: cache.NewExpiring()}
}

func (o *obstacles) Run(ctx context.Context) {
	anyChange := func(resource schema.GroupVersionResource, obstacle decide.Obstacle) roster.Runner {
		return o.watchVersions(resource, func(k mirror.Key, _, _ *string) { o.note(obstacle, k.Namespace) })
	}
	quotas := mirror.FromResource(o.inventory.client.Core.ResourceQuotas(""))
	watches := []roster.Runner{
		anyChange(cluster.GuardrailResources["LimitRange"], decide.Admission),
		watchFor("resourcequotas", quotas, limitsOf, func(k mirror.Key, before, after *string) {
			if ptr.Equal(before, after) {
				o.note(decide.QuotaUse, k.Namespace)
			} else {
				o.note(decide.QuotaLimits, k.Namespace)
			}
		}),
		o.watchVersions(cluster.NamespaceKind.GroupVersionResource(), func(k mirror.Key, before, after *string) {
			if after == nil {
				o.note(decide.Names, "")
			} else if before != nil {
				o.note(decide.Admission, k.Name)
			}
		}),
	}
	for _, resource := range provider.AdmissionResources {
		watches = append(watches, anyChange(resource, decide.Admission))
	}
	for _, resource := range provider.RBACResources {
		watches = append(watches, anyChange(resource, decide.Rights))
	}
	roster.RunAll(ctx, watches...)
}

// watchAddresses follows the kinds that the target syncs: without Services, the syncer has no right to see any.
func (o *obstacles) watchAddresses(ctx context.Context, listed []provider.Kind) {
	o.addresses.Set(ctx, only(copies.ServiceKind, listed), func(kind provider.Kind) roster.Runner {
		return watchFor(kind.Resource, mirror.FromResource(o.inventory.client.Core.Services("")), addressesOf, func(_ mirror.Key, before, after *string) {
			if before != nil && !ptr.Equal(before, after) {
				o.note(decide.Addresses, "")
			}
		})
	})
}

func limitsOf(quota *corev1.ResourceQuota) string {
	enforced := corev1.ResourceQuota{Spec: quota.Spec, Status: corev1.ResourceQuotaStatus{Hard: quota.Status.Hard}}
	return digest.Of(13, enforced.String())
}

func addressesOf(service *corev1.Service) string {
	var ports []int32
	for _, port := range service.Spec.Ports {
		ports = append(ports, port.NodePort)
	}
	return fmt.Sprint(service.Spec.ClusterIPs, service.Spec.HealthCheckNodePort, ports)
}

func (o *obstacles) watchVersions(resource schema.GroupVersionResource, changed func(k mirror.Key, before, after *string)) roster.Runner {
	return watchFor(resource.Resource, mirror.FromResource(o.inventory.client.Metadata.Resource(resource)), client.Object.GetResourceVersion, changed)
}

// watchFor keeps of each object only a text that changes with what matters.
func watchFor[O client.Object](name string, source mirror.Source, keep func(O) string, changed func(k mirror.Key, before, after *string)) roster.Runner {
	return mirror.New(mirror.Config[string]{
		Name: name + " (for retries)", Source: source, RetryEvery: obstacleRetry, OnChange: changed,
		Convert: func(object client.Object) *string { return new(keep(object.(O))) },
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
	if at, wakes := retry.WakesAt(k.kind, c.changesFor(k), time.Now()); wakes {
		c.queue.enqueueAfter(k, time.Until(at))
	}
}

// wakeFailures looks at the failures of one workspace, or of all.
func (c *caches) wakeFailures(workspace logicalcluster.Name) {
	for k, retry := range c.namespaceRetries.where(workspace, decide.Retry.HasFailed) {
		c.wakeFailure(k, retry)
	}
	for k, state := range c.objects.where(workspace, func(state objectState) bool { return state.retry.HasFailed() }) {
		c.wakeFailure(k, state.retry)
	}
}
