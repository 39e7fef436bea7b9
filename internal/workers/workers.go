// Package workers runs a controller-runtime controller that is fed by mirrors.
package workers

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/landfall-project/landfall/internal/fairqueue"
)

const (
	// passTimeout is above the 30 seconds that an admission webhook can take.
	passTimeout = 45 * time.Second
	// staleRetry is a fallback: the change that a write lost to arrives by watch.
	staleRetry = 500 * time.Millisecond
)

// Reconciler does one pass, and returns when the next is due, or zero for never.
type Reconciler[K comparable] func(context.Context, K) (time.Duration, error)

// Pool is a queue with its workers. Keys can be added before it runs.
type Pool[K comparable] struct {
	workqueue.TypedRateLimitingInterface[K]
	name       string
	size       int
	reconciler Reconciler[K]
}

// New returns a Pool, whose name labels its workqueue metrics. queue is nil for first in, first out.
// Otherwise it decides how many passes run at once, which is more than size while some hang.
func New[K comparable](name string, size int, queue *fairqueue.Queue[K], reconciler Reconciler[K]) *Pool[K] {
	config := workqueue.TypedDelayingQueueConfig[K]{Name: name}
	if queue != nil {
		queue.SetName(name)
		config.Queue, size = queue, queue.Capacity()
	}
	delaying := workqueue.NewTypedDelayingQueueWithConfig(config)
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[K](25*time.Millisecond, 5*time.Second)
	return &Pool[K]{
		TypedRateLimitingInterface: workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[K]{DelayingQueue: delaying}),
		name:                       name,
		size:                       size,
		reconciler:                 reconciler,
	}
}

// Run works until ctx ends and the passes under way have too.
func (p *Pool[K]) Run(ctx context.Context) {
	logger := log.FromContext(ctx).WithValues("controller", p.name)
	c, err := controller.NewTypedUnmanaged(p.name, controller.TypedOptions[K]{
		Reconciler:              reconcile.TypedFunc[K](p.pass),
		MaxConcurrentReconciles: p.size,
		ReconciliationTimeout:   passTimeout,
		SkipNameValidation:      new(true), // A process runs its controllers again after losing a lease.
		NewQueue: func(string, workqueue.TypedRateLimiter[K]) workqueue.TypedRateLimitingInterface[K] {
			return p.TypedRateLimitingInterface
		},
		LogConstructor: func(key *K) logr.Logger {
			if key == nil {
				return logger.V(1)
			}
			return logger.WithValues("key", *key)
		},
	})
	if err == nil {
		err = c.Start(ctx)
	}
	if err != nil {
		panic(err) // Both fail only if the options above are wrong.
	}
}

func (p *Pool[K]) pass(ctx context.Context, key K) (reconcile.Result, error) {
	after, err := p.reconciler(ctx, key)
	switch {
	case err == nil:
		return reconcile.Result{RequeueAfter: after}, nil
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), ctx.Err() == context.Canceled:
		log.FromContext(ctx).V(1).Info("Will try again", "error", err.Error())
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	default:
		return reconcile.Result{}, err
	}
}

// Sooner returns the earlier of two waits, of which zero means never.
func Sooner(a, b time.Duration) time.Duration {
	if a <= 0 || 0 < b && b < a {
		return max(b, 0)
	}
	return a
}
