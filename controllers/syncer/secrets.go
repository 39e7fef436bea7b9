package syncer

import (
	"container/list"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/redact"
)

// maxIndexBytes bounds all indexes together. One that is larger by itself is kept alone.
const maxIndexBytes = 64 << 20

// secret is one revision of a Secret, in kcp or on the cluster.
type secret struct {
	redact.Revision
	content copies.Packed
}

// appendSecret adds what the caches have under one name. Either can be nil.
func appendSecret(secrets []secret, name string, source *decide.Source, copied *decide.Copy) []secret {
	if source != nil && source.Content != nil { // Without content it is on the cluster as a copy, or not at all.
		secrets = append(secrets, secret{redact.Revision{Name: name, Version: string(source.UID) + "/" + source.Version}, source.Content})
	}
	if copied != nil {
		secrets = append(secrets, secret{redact.Revision{Name: name, Version: string(copied.UID) + "@" + copied.Version}, copied.Secret})
	}
	return secrets
}

// secrets returns those of the subject's namespace: as kcp has them, and as the
// cluster does, which differs after a refused update or delete.
func (s subject) secrets() (secrets []secret) {
	if sources := s.sources(copies.SecretKind); sources != nil {
		for name, source := range sources.List(s.workspace, s.namespace) {
			secrets = appendSecret(secrets, name, source, nil)
		}
	}
	if cache := s.copies(copies.SecretKind); cache != nil {
		for name, copied := range cache.List("", s.clusterNamespace) {
			secrets = appendSecret(secrets, name, nil, copied)
		}
	}
	return secrets
}

// forgetOldSecret drops from the index what the subject, if it is a Secret, no longer holds.
func (s subject) forgetOldSecret() {
	if s.kind != copies.SecretKind {
		return
	}
	source, _ := s.source(s.kind, s.name).LastKnown()
	current := appendSecret(nil, s.name, source, s.secretCopy())
	isOld := func(version string) bool {
		return !slices.ContainsFunc(current, func(c secret) bool { return c.Version == version })
	}
	s.caches.secrets.update(s.origin(), func(index *redact.Index) *redact.Index {
		if !slices.ContainsFunc(index.Versions(s.name), isOld) {
			return index
		}
		// What is new waits until there is a text to redact.
		return indexWith(index, slices.DeleteFunc(s.secrets(), func(c secret) bool { return !index.Has(c.Revision) }))
	})
}

func indexWith(index *redact.Index, secrets []secret) *redact.Index {
	if len(secrets) == 0 {
		return nil
	}
	revisions := make([]redact.Revision, len(secrets))
	for i := range secrets {
		revisions[i] = secrets[i].Revision
	}
	return index.With(revisions, func(i int) *unstructured.Unstructured { return secrets[i].content.Unpack() })
}

// secretIndexes keeps an index for each namespace whose Secrets a text was searched
// for. Past its limit, those that were used longest ago go. The zero secretIndexes is empty.
type secretIndexes struct {
	mu          sync.Mutex
	byNamespace map[copies.Origin]*secretIndex
	// byUse has the latest first.
	byUse list.List
	bytes int
}

type secretIndex struct {
	// building guards index. It keeps workers from indexing the same Secret, and holds up no other namespace.
	building sync.Mutex
	index    *redact.Index

	// The lock of secretIndexes guards the rest.
	origin copies.Origin
	use    *list.Element
	bytes  int
}

// of returns an index of just these Secrets of a namespace.
func (x *secretIndexes) of(origin copies.Origin, secrets []secret) *redact.Index {
	x.mu.Lock()
	entry := x.byNamespace[origin]
	switch {
	case entry != nil:
		x.byUse.MoveToFront(entry.use)
	case len(secrets) > 0:
		if x.byNamespace == nil {
			x.byNamespace = map[copies.Origin]*secretIndex{}
		}
		entry = &secretIndex{origin: origin}
		x.byNamespace[origin], entry.use = entry, x.byUse.PushFront(entry)
	}
	x.mu.Unlock()
	return x.change(entry, func(index *redact.Index) *redact.Index { return indexWith(index, secrets) })
}

// update changes a namespace's index, if it has one.
func (x *secretIndexes) update(origin copies.Origin, next func(*redact.Index) *redact.Index) {
	x.mu.Lock()
	entry := x.byNamespace[origin]
	x.mu.Unlock()
	x.change(entry, next)
}

func (x *secretIndexes) change(entry *secretIndex, next func(*redact.Index) *redact.Index) *redact.Index {
	if entry == nil {
		return nil
	}
	entry.building.Lock()
	defer entry.building.Unlock()
	if index := next(entry.index); index != entry.index {
		entry.index = index
		x.resize(entry, index.Bytes())
	}
	return entry.index
}

func (x *secretIndexes) resize(entry *secretIndex, bytes int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byNamespace[entry.origin] != entry {
		return // It was evicted while it was built.
	}
	x.bytes, entry.bytes = x.bytes+bytes-entry.bytes, bytes
	if bytes == 0 {
		x.remove(entry)
	}
	for x.byUse.Len() > 1 && x.bytes > maxIndexBytes {
		x.remove(x.byUse.Back().Value.(*secretIndex))
	}
}

func (x *secretIndexes) remove(entry *secretIndex) {
	x.bytes -= entry.bytes
	x.byUse.Remove(entry.use)
	delete(x.byNamespace, entry.origin)
}
