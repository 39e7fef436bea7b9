package syncer

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// A source is cached with its content only if its namespace is placed on the target, and
// its workspace has bytes to spare. Whatever needs the content of another reads it from kcp.

// contentBudget bounds the content that is cached for each workspace.
type contentBudget struct {
	limit int64

	mu   sync.Mutex
	kept map[logicalcluster.Name]*tally
}

// reserve reports whether so much may be kept of an object, in place of what was.
func (b *contentBudget) reserve(k key, size int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	kept := b.kept[k.workspace]
	if kept == nil {
		kept = &tally{}
	}
	kept.remove(k)
	fits := size > 0 && kept.bytes+size <= b.limit
	if fits {
		kept.set(k, size)
	}
	if b.kept[k.workspace] = kept; kept.bytes == 0 {
		delete(b.kept, k.workspace)
	}
	return fits
}

func (b *contentBudget) release(k key) { b.reserve(k, 0) }

// contentFilter takes the content out of the sources that one mirror is not to keep it for.
type contentFilter struct {
	caches *caches
	shard  *shard
	// last spares a list most of its work, since that goes namespace by namespace.
	last atomic.Pointer[listedNamespace]
}

type listedNamespace struct {
	origin copies.Origin
	routes placement.Routes
	placed bool
}

// filter changes a source that is not cached yet. A watch, which all workspaces share, evaluates no
// selector: it goes by what the namespace's reconciler has found. A list cannot wait for that.
func (f *contentFilter) filter(k key, source *decide.Source, listing bool) *decide.Source {
	placed := f.caches.namespaces.get(namespaceKey(k.origin())).Phase == decide.Placed || listing && f.isPlaced(k.origin())
	if !placed {
		f.caches.contents.release(k)
	}
	if !placed || !f.caches.contents.reserve(k, source.Size) {
		source.Content = nil
	}
	return source
}

func (f *contentFilter) isPlaced(origin copies.Origin) bool {
	last, next := f.last.Load(), listedNamespace{origin: origin}
	switch {
	case last == nil || last.origin.Workspace != origin.Workspace:
		next.routes = f.shard.routes(origin.Workspace)
	case last.origin == origin:
		return last.placed
	default:
		next.routes = last.routes
	}
	next.placed = f.shard.places(next.routes, f.caches.target.UID, origin)
	f.last.Store(&next)
	return next.placed
}

// knowsRoutes reports whether the mirrors that say what is placed have had their first try.
func (s *shard) knowsRoutes() bool {
	return !s.placements.State().Loading() && !s.namespaces.State().Loading()
}

// places reports whether the caches have a namespace as placed on a target. It is no evidence for a delete.
func (s *shard) places(routes placement.Routes, target types.UID, origin copies.Origin) bool {
	namespace := s.namespaces.Get(mirror.Key{Cluster: origin.Workspace, Name: origin.Namespace})
	return namespace != nil && routes.Assign(target, namespace.Labels).Placed()
}

// dropUnplacedContent frees the content of the objects in a namespace, unless that is placed.
func (c *caches) dropUnplacedContent(namespace key) {
	if c.namespaces.get(namespace).Phase == decide.Placed {
		return
	}
	for _, shard := range c.shards.All() {
		shard.dropUnplacedContent(c, namespace.origin())
	}
}

func (s *shard) dropUnplacedContent(c *caches, origin copies.Origin) {
	if s.places(s.routes(origin.Workspace), c.target.UID, origin) {
		return
	}
	for kind, sources := range s.sources.All() {
		for name, source := range sources.List(origin.Workspace, origin.Namespace) {
			if k := objectKey(origin, kind.GroupKind(), name); source.Content != nil && sources.Swap(k.ofSource(), source, source.With(nil)) {
				c.contents.release(k)
			}
		}
	}
}

func (k key) ofSource() mirror.Key {
	return mirror.Key{Cluster: k.workspace, Namespace: k.namespace, Name: k.name}
}

// withContent returns the subject's source with its content, or nil if kcp no longer has that revision.
func (s subject) withContent(ctx context.Context, kind provider.Kind, source *decide.Source) (*decide.Source, error) {
	if source.Content != nil {
		return source, nil
	}
	live, err := s.readLive(ctx, kind, source)
	if live == nil {
		return nil, err
	}
	read := decide.NewSource(kind, live, source.Seen)
	whole := source.With(read.Content)
	if sources := s.sources(s.kind); sources != nil && read.Version == source.Version &&
		s.caches.namespaces.get(namespaceKey(s.origin())).Phase == decide.Placed {
		s.caches.contents.restore(sources, s.key, source, whole)
	}
	return whole, nil
}

// restore caches a source's content again, if there is room and the source is still the latest.
func (b *contentBudget) restore(sources *mirror.Mirror[decide.Source], k key, bare, whole *decide.Source) {
	if sources.Get(k.ofSource()) != bare || !b.reserve(k, whole.Size) || sources.Swap(k.ofSource(), bare, whole) {
		return
	}
	// A change has come between, and the charge must be that of what it left.
	var size int64
	if latest := sources.Get(k.ofSource()); latest != nil {
		size = int64(len(latest.Content))
	}
	b.reserve(k, size)
}

// readLive returns the subject as its workspace serves it, or nil if that is not the source's revision.
func (s subject) readLive(ctx context.Context, kind provider.Kind, source *decide.Source) (*unstructured.Unstructured, error) {
	live, err := s.home.Client.Dynamic.Resource(kind.GroupVersionResource()).Namespace(s.namespace).Get(ctx, s.name, metav1.GetOptions{})
	if err != nil || placement.RevisionOf(live) != source.Revision {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}
