package syncer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/workers"
)

const (
	mirrorWorkers = 2
	// These bound what one workspace's mirrors of pods, ReplicaSets and Events cost kcp.
	mirrorWritesPerSecond, mirrorWritesAtOnce = 10, 50
	// mirrorDelay gathers a pod's changes into one write, and mirrorPause those of a workspace that is at its limit.
	mirrorDelay, mirrorPause = 500 * time.Millisecond, time.Second
	// mirrorTimeout is for one write. A tenant's own webhook can hang it.
	mirrorTimeout = 5 * time.Second
	// mirrorRecheck is how soon to see whether a refused write is due again.
	mirrorRecheck = 5 * time.Second
)

// errCacheBehind means that a live read has not borne a cache out. The watch will tell of the change.
var errCacheBehind = errors.New("a cache is behind")

// mirrorReconciler keeps one workspace's read-only mirrors of its pods, ReplicaSets and Events. It has
// its own queue and workers, so it delays no edit. No status depends on it, and nothing in it changes the cluster.
type mirrorReconciler struct {
	caches  *caches
	limiter *workspaceRateLimiter
	// refused holds back each write that has failed.
	refused *flowcontrol.Backoff
	states  states[mirrorState]
}

// mirrorState is what is kept for a workspace between passes.
type mirrorState struct {
	// sentEvents has the names of those that are wanted and written. A syncer cannot read Events.
	sentEvents  sets.Set[string]
	pausedUntil time.Time
}

// mirrorWrite is one request to kcp.
type mirrorWrite struct {
	// name is for logs, and to know the write again.
	name   string
	urgent bool
	do     func(context.Context) error
}

func newMirrorPool(caches *caches) *workers.Pool[logicalcluster.Name] {
	r := &mirrorReconciler{
		caches: caches, limiter: newWorkspaceRateLimiter(mirrorWritesPerSecond, mirrorWritesAtOnce), refused: flowcontrol.NewBackOff(time.Second, 10*time.Minute),
	}
	queue := fairqueue.New(mirrorWorkers, func(workspace logicalcluster.Name) fairqueue.Flow { return fairqueue.Flow{Tenant: workspace.String()} })
	return workers.New("mirrors", mirrorWorkers, queue, r.Reconcile)
}

func (r *mirrorReconciler) Reconcile(ctx context.Context, name logicalcluster.Name) (time.Duration, error) {
	k, settings := key{workspace: name}, r.caches.settings.Load()
	state := r.states.get(k)
	if wait := time.Until(state.pausedUntil); wait > 0 || settings == nil {
		return max(wait, 0), nil
	}
	home := r.caches.workspace(name, settings)
	if home == nil {
		r.states.set(k, state, false)
		return 0, nil
	}
	view := &mirrorView{wanted: map[pods.Key]pods.Wanted{}, stored: map[pods.Key]*pods.Stored{}, namespaces: map[string]*mirroredNamespace{}}
	var writes []mirrorWrite
	routes, current := home.routes(), r.caches.scenesAreCurrent(home)
	for _, namespace := range r.namespacesOf(home) {
		s := r.caches.subject(namespaceKey(copies.Origin{Workspace: name, Namespace: namespace}))
		switch source, _ := home.namespace(namespace).Get(); {
		case s.home == nil, source == nil: // kcp deletes all that a terminating namespace has.
		case !settings.mirrorsPods || !routes.Assign(r.caches.target.UID, source.Labels).WritesStatus:
			writes = append(writes, dropMirrors(s)...)
		case current:
			view.add(s)
		}
	}
	writes = append(writes, view.writes()...)
	events, recheck := view.eventWrites(&state, time.Now())
	writes = append(writes, events...)
	isUrgent := func(w mirrorWrite) bool { return w.urgent }
	writes = slices.Concat(slices.DeleteFunc(slices.Clone(writes), func(w mirrorWrite) bool { return !w.urgent }), slices.DeleteFunc(writes, isUrgent))

	wait, limited := r.write(kcp.In(ctx, name), name, writes)
	if limited {
		state.pausedUntil = time.Now().Add(wait)
	}
	r.states.set(k, state, limited || len(state.sentEvents) > 0)
	return workers.Sooner(wait, recheck), nil
}

// namespacesOf returns those that may have, or need, mirrors.
func (r *mirrorReconciler) namespacesOf(home *workspace) []string {
	names := sets.New[string]()
	for _, k := range r.caches.namespaces.keys(home.name) {
		names.Insert(k.name)
	}
	for _, cache := range home.shard.podMirrors.All() {
		names.Insert(cache.Namespaces(home.name)...)
	}
	return sets.List(names)
}

// write makes as many writes as the workspace's rate allows, and returns when to look again.
func (r *mirrorReconciler) write(ctx context.Context, workspace logicalcluster.Name, writes []mirrorWrite) (wait time.Duration, limited bool) {
	started := time.Now()
	for _, w := range writes {
		now, id := time.Now(), workspace.String()+" "+w.name
		if r.refused.IsInBackOffSinceUpdate(id, now) {
			wait = workers.Sooner(wait, mirrorRecheck)
			continue
		}
		// The plan grows old, and a pod that has begun to fail must not wait for its end.
		if now.Sub(started) > mirrorPause {
			return time.Millisecond, false
		}
		if !r.limiter.of(workspace, now).AllowN(now, 1) {
			return mirrorPause, true
		}
		bounded, cancel := context.WithTimeout(ctx, mirrorTimeout)
		err := w.do(bounded)
		cancel()
		wait = mirrorDelay // A write can make way for another.
		if err == nil {
			r.refused.Reset(id)
			continue
		}
		if r.refused.Get(id) == 0 && !errors.Is(err, errCacheBehind) && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			// kcp's words can quote the mirror, and with it any of the tenant's values.
			log.FromContext(ctx).Info("Cannot write a mirror", "write", w.name, "reason", reasonOf(err))
		}
		r.refused.GC()
		r.refused.Next(id, time.Now())
	}
	return wait, false
}
