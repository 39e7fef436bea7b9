package syncer

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
)

// departureKept is the least time that a departure is kept, so that it also
// covers a namespace whose creation was under way when it came.
const departureKept = 3 * time.Second

// workspaceReconciler enqueues a workspace's namespaces, and deletes its departure once that has been acted on.
type workspaceReconciler struct {
	caches *caches
}

func (r *workspaceReconciler) Reconcile(ctx context.Context, name logicalcluster.Name) (time.Duration, error) {
	if name.Empty() {
		r.enqueueWorkspaces()
		return 0, nil
	}
	home := r.caches.workspace(name, r.caches.settings.Load())
	r.enqueueNamespaces(name, home)

	departure := r.caches.departureOf(name)
	if departure == nil {
		return 0, nil
	}
	if done, err := r.hasActedOn(ctx, departure, home); !done {
		return time.Second, err
	}
	err := r.caches.provider.Delete(ctx, departure.ConfigMap(r.caches.export), client.Preconditions{ResourceVersion: &departure.version})
	if client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("deleting the departure of %s: %w", name, err)
	}
	return 0, nil
}

// enqueueWorkspaces enqueues every workspace that the syncer knows of, from kcp or from the cluster.
func (r *workspaceReconciler) enqueueWorkspaces() {
	for _, shard := range r.caches.shards.All() {
		for binding := range shard.bindings.All() {
			r.caches.queue.enqueue(key{workspace: binding.Cluster})
		}
	}
	for _, namespace := range r.caches.cluster.namespaces.All() {
		r.caches.queue.enqueue(namespaceKey(namespace.Stamp.Origin))
	}
	for _, departure := range r.caches.departures.All() {
		r.caches.queue.enqueue(key{workspace: departure.Workspace})
	}
	for _, name := range r.caches.namespaces.workspaces() {
		r.caches.queue.enqueue(key{workspace: name})
	}
}

func (r *workspaceReconciler) enqueueNamespaces(name logicalcluster.Name, home *workspace) {
	for _, k := range r.caches.namespaces.keys(name) {
		r.caches.queue.enqueue(k)
	}
	if home == nil {
		return
	}
	for namespace := range home.shard.namespaces.List(name, "") {
		r.caches.queue.enqueue(namespaceKey(copies.Origin{Workspace: name, Namespace: namespace}))
	}
	for _, record := range home.shard.namespaceRecords.List(name, "") {
		r.caches.queue.enqueue(keyOf(name, record.Object))
	}
}

// hasActedOn reports whether nothing is left that a departure is the evidence to delete.
func (r *workspaceReconciler) hasActedOn(ctx context.Context, departure *departure, home *workspace) (bool, error) {
	left, known := r.caches.cluster.namespacesOf(departure.Workspace).Get()
	if !known || time.Since(departure.seen) < departureKept || departure.WorkspaceDeleted && len(left) > 0 {
		return false, nil
	}
	for _, origin := range left {
		switch state := r.caches.namespaces.get(namespaceKey(origin)); {
		case state.Retained:
		case state.Phase != decide.Placed, home == nil:
			return false, nil
		default:
			// After a partition, the departure can arrive before the Placement update that caused it.
			if verdict, err := home.Namespace(ctx, r.caches.target.UID, origin.Namespace, true); verdict != evidence.Placed {
				return false, err
			}
		}
	}
	return true, nil
}
