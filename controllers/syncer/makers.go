package syncer

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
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

// madePod is a pod, and the copy that has made it.
type madePod struct {
	pods.Pod
	maker *maker
}

// makers finds, for one pass over one namespace, which copy has made an object. It is
// the one rule for what a tenant may see of the cluster, and what a request may reach.
type makers struct {
	subject
	found map[health.Reference]*maker
	// unsure is true once a maker could not be looked up, since a cache has never been filled.
	unsure bool
}

func newMakers(namespace subject) *makers {
	return &makers{subject: namespace, found: map[health.Reference]*maker{}}
}

// of returns nil unless a copy of something that the workspace still has is, or has made, the
// object. The chain leads from the object to that copy. Each step goes by UID.
func (m *makers) of(object pods.Link) (_ *maker, chain []health.Reference) {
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

func (m *makers) copyOf(object health.Reference) *maker {
	if found, known := m.found[object]; known {
		return found
	}
	cache := m.copies(object.Kind)
	if cache == nil {
		return nil
	}
	copied, copiesListed := cache.Read(mirror.Key{Namespace: m.clusterNamespace, Name: object.Name}).LastKnown()
	source, sourcesListed := m.source(object.Kind, object.Name).LastKnown()
	m.unsure = m.unsure || !copiesListed || copied != nil && !sourcesListed
	found := &maker{subject: m.subject, copy: copied, source: source}
	found.key = objectKey(m.origin(), object.Kind, object.Name)
	found.kind, _ = m.settings.kind(object.Kind)
	if copied == nil || copied.UID != object.UID || source == nil || source.UID != copied.Stamp.UID {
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

// redactorFor is for words about one of its pods. What its record hides stays hidden, even if the Secret has changed.
func (m *maker) redactorFor(pod *corev1.Pod, template pods.Template) redactor {
	s := m.subject
	s.pod = template.PrivateOf(pod)
	plain := s.redactor()
	return func() redact.Scrubber { return plain().Keeping(m.caches.objects.get(m.key).quotes) }
}
