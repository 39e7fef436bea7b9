package syncer

import (
	"container/list"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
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

// secretsEdition changes with any Secret in the caches. The zero secretsEdition is that of no Secret.
type secretsEdition struct{ sources, copies mirror.Edition }

// secretIndex returns an index of the Secrets of the subject's namespace. It lists them only if some Secret has changed.
func (s subject) secretIndex() *redact.Index {
	// The edition is read first, so the list is at least as new.
	edition := secretsEdition{s.sources(copies.SecretKind).Edition(), s.copies(copies.SecretKind).Edition()}
	if index, current := s.caches.secrets.at(s.origin(), edition); current {
		return index
	}
	return s.caches.secrets.of(s.origin(), edition, s.secrets())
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
	// building guards index and edition. It keeps workers from indexing the same Secret, and holds up no other namespace.
	building sync.Mutex
	index    *redact.Index
	// edition is one whose Secrets index has.
	edition secretsEdition

	// The lock of secretIndexes guards the rest.
	origin copies.Origin
	use    *list.Element
	bytes  int
}

// at returns a namespace's index, and whether it was made from this edition.
func (x *secretIndexes) at(origin copies.Origin, edition secretsEdition) (index *redact.Index, current bool) {
	x.change(x.use(origin, false), func(entry *secretIndex) { index, current = entry.index, entry.edition == edition })
	return index, current
}

// of returns an index of just these Secrets of a namespace.
func (x *secretIndexes) of(origin copies.Origin, edition secretsEdition, secrets []secret) (index *redact.Index) {
	x.change(x.use(origin, len(secrets) > 0), func(entry *secretIndex) {
		index = indexWith(entry.index, secrets)
		entry.index, entry.edition = index, edition
	})
	return index
}

// update changes a namespace's index, if it has one.
func (x *secretIndexes) update(origin copies.Origin, next func(*redact.Index) *redact.Index) {
	x.change(x.use(origin, false), func(entry *secretIndex) {
		if index := next(entry.index); index != entry.index {
			entry.index, entry.edition = index, secretsEdition{}
		}
	})
}

// use returns a namespace's entry, or nil if it has none and none is to be created.
func (x *secretIndexes) use(origin copies.Origin, create bool) *secretIndex {
	x.mu.Lock()
	defer x.mu.Unlock()
	entry := x.byNamespace[origin]
	switch {
	case entry != nil:
		x.byUse.MoveToFront(entry.use)
	case create:
		if x.byNamespace == nil {
			x.byNamespace = map[copies.Origin]*secretIndex{}
		}
		entry = &secretIndex{origin: origin}
		x.byNamespace[origin], entry.use = entry, x.byUse.PushFront(entry)
	}
	return entry
}

func (x *secretIndexes) change(entry *secretIndex, do func(*secretIndex)) {
	if entry == nil {
		return
	}
	entry.building.Lock()
	defer entry.building.Unlock()
	before := entry.index
	if do(entry); entry.index != before {
		x.resize(entry, entry.index.Bytes())
	}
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
