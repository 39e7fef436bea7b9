package syncer

import (
	"context"
	"errors"
	"maps"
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
	// lastDropTimeout lets kcp delete as many mirrors as a workspace can have.
	lastDropTimeout = 30 * time.Second
	// eventMemory outlasts an outage of a watch, during which no Event is wanted.
	eventMemory = 10 * time.Minute
)

// errCacheBehind means that a live read has not borne a cache out. The watch will tell of the change.
var errCacheBehind = errors.New("a cache is behind")

// mirrorReconciler keeps one workspace's read-only mirrors of its pods, ReplicaSets and Events. It has
// its own queue and workers. No status depends on it, and nothing in it changes the cluster.
type mirrorReconciler struct {
	caches  *caches
	limiter *workspaceRateLimiter
	// refused holds back each write that has failed.
	refused *flowcontrol.Backoff
	states  states[mirrorState]
}

// mirrorState is what is kept for a workspace between passes.
type mirrorState struct {
	// sentEvents has, for each that is written, when it was last wanted. A syncer cannot read Events.
	sentEvents  map[string]time.Time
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
	k, settings, now := key{workspace: name}, r.caches.settings.Load(), time.Now()
	state := r.states.get(k)
	if wait := state.pausedUntil.Sub(now); wait > 0 || settings == nil {
		return max(wait, 0), nil
	}
	if state.sentEvents == nil {
		state.sentEvents = map[string]time.Time{}
	}
	var (
		wait    time.Duration
		limited bool
	)
	if home := r.caches.workspace(name, settings); home != nil {
		writes, recheck := r.plan(home, state.sentEvents, now)
		if wait, limited = r.write(kcp.In(ctx, name), name, writes); limited {
			state.pausedUntil = time.Now().Add(wait)
		}
		wait = workers.Sooner(wait, recheck)
	}
	if maps.DeleteFunc(state.sentEvents, func(_ string, wanted time.Time) bool { return now.Sub(wanted) >= eventMemory }); len(state.sentEvents) > 0 {
		wait = workers.Sooner(wait, eventMemory)
	}
	r.states.set(k, state, limited || len(state.sentEvents) > 0)
	return wait, nil
}

// plan returns the writes that are due in a workspace, the urgent ones first.
func (r *mirrorReconciler) plan(home *workspace, sentEvents map[string]time.Time, now time.Time) (writes []mirrorWrite, recheck time.Duration) {
	view := &mirrorView{wanted: map[pods.Key]pods.Wanted{}, stored: map[pods.Key]*pods.Stored{}, namespaces: map[string]*mirroredNamespace{}}
	routes, current := home.routes(), r.caches.cluster.scenes.podsState().Current
	for _, namespace := range r.namespacesOf(home) {
		s := r.caches.subject(namespaceKey(copies.Origin{Workspace: home.name, Namespace: namespace}))
		source, _ := home.namespace(namespace).Get()
		if s.home == nil || source == nil {
			continue // kcp deletes all that a terminating namespace has.
		}
		if writesStatus := routes.Assign(r.caches.target.UID, source.Labels).WritesStatus; !writesStatus || !s.settings.mirrorsPods {
			writes = append(writes, dropMirrors(s, writesStatus)...)
		} else if current {
			view.add(s)
		}
	}
	events, recheck := view.eventWrites(sentEvents, now)
	var later []mirrorWrite
	for _, w := range slices.Concat(view.writes(), events) {
		if w.urgent {
			writes = append(writes, w)
		} else {
			later = append(later, w)
		}
	}
	return append(writes, later...), recheck
}

// namespacesOf returns those that may have, or need, mirrors.
func (r *mirrorReconciler) namespacesOf(home *workspace) []string {
	names := sets.New[string]()
	for _, k := range r.caches.namespaces.keys(home.name) {
		names.Insert(k.name)
	}
	for _, cache := range home.shard.storedMirrors.All() {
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
