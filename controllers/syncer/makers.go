package syncer

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

// longestChain is a pod, its ReplicaSet or Job, and that one's owner.
const longestChain = 3

// maker is a copy that has made pods. Its subject is the copy's source.
type maker struct {
	subject
	kind   provider.Kind
	copy   *decide.Copy
	source *decide.Source
	// written is nil until it is needed.
	written *unstructured.Unstructured
}

// makers finds, for one pass over one namespace, which copy has made an object. It is
// the one rule for what a tenant may see of the cluster, and what a request may reach.
type makers struct {
	subject
	found map[health.Reference]*maker
}

func newMakers(namespace subject) makers { return makers{namespace, map[health.Reference]*maker{}} }

// of returns nil unless a copy of something that the workspace still has is, or has made, the
// object. The chain leads from the object to that copy. Each step goes by UID.
func (m makers) of(object pods.Link) (_ *maker, chain []health.Reference) {
	scenes := m.caches.cluster.scenes
	for range longestChain {
		chain = append(chain, object.Reference)
		if found := m.copyOf(object.Reference); found != nil {
			return found, chain
		}
		next, k := pods.Link{Reference: object.Maker}, mirror.Key{Namespace: m.clusterNamespace, Name: object.Maker.Name}
		var cached pods.Link
		switch next.Kind {
		case health.ReplicaSetKind:
			cached = cmp.Or(scenes.replicaSets.Get(k), &sceneReplicaSet{}).outline.Link
		case copies.JobKind:
			cached = cmp.Or(scenes.runs.Get(k), &sceneRun{}).outline
		}
		if object = next; cached.UID == next.UID {
			object = cached
		}
	}
	return nil, nil
}

func (m makers) copyOf(object health.Reference) *maker {
	if found, known := m.found[object]; known {
		return found
	}
	cache := m.copies(object.Kind)
	if cache == nil {
		return nil
	}
	found := &maker{subject: m.subject, copy: cache.Get(mirror.Key{Namespace: m.clusterNamespace, Name: object.Name})}
	found.key = objectKey(m.origin(), object.Kind, object.Name)
	found.kind, _ = m.settings.kind(object.Kind)
	found.source, _ = m.source(object.Kind, object.Name).LastKnown()
	if found.copy == nil || found.copy.UID != object.UID || found.source == nil || found.source.UID != found.copy.Stamp.UID {
		found = nil
	}
	m.found[object] = found
	return found
}

// object returns the source as its tenant has written it.
func (m *maker) object(ctx context.Context) (*unstructured.Unstructured, error) {
	if m.written == nil {
		source, err := m.withContent(ctx, m.kind, m.source)
		if source == nil {
			return nil, cmp.Or(err, errCacheBehind)
		}
		m.written = source.Content.Unpack()
	}
	return m.written, nil
}

func (m *maker) template(ctx context.Context) (pods.Template, error) {
	written, err := m.object(ctx)
	if err != nil {
		return pods.Template{}, err
	}
	return pods.Template{PodTemplateSpec: builtin.PodTemplateOf(written), Containers: m.copy.Containers}, nil
}

// redactorFor also hides the node of a pod.
func (m *maker) redactorFor(node string) redactor {
	s := m.subject
	s.node = node
	return s.redactor()
}

// scenesAreCurrent reports whether what makers and the pods' cache say can be relied on. A cache that
// fails, and so is not loading, keeps what it had: one kind's outage must not stop all others.
func (c *caches) scenesAreCurrent(home *workspace) bool {
	for _, cache := range c.cluster.copies.All() {
		if cache.State().Loading() {
			return false
		}
	}
	for _, cache := range home.shard.sources.All() {
		if cache.State().Loading() {
			return false
		}
	}
	scenes := c.cluster.scenes
	return scenes.pods.State().Current && scenes.replicaSets.State().Current && scenes.runs.State().Current
}
