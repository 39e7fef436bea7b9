package syncer

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/redact"
)

// indexLifetime is how long an unused index is kept.
const indexLifetime = 15 * time.Minute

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
type secretsEdition struct {
	sources, copies mirror.Edition
	foreign         string
}

// secretIndex returns an index of the Secrets of the subject's namespace. It lists them only if some Secret has changed.
func (s subject) secretIndex(foreign foreignSet) *redact.Index {
	entry := s.caches.secrets.use(s.origin())
	entry.building.Lock()
	defer entry.building.Unlock()
	// The edition is read first, so the list is at least as new.
	edition := secretsEdition{s.sources(copies.SecretKind).Edition(), s.copies(copies.SecretKind).Edition(), foreign.digest}
	if edition != entry.edition {
		entry.index, entry.edition, entry.foreign = indexWith(entry.index, append(s.secrets(), foreign.secrets...)), edition, foreign.secrets
	}
	return entry.index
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
	entry := s.caches.secrets.get(s.origin())
	if entry == nil {
		return
	}
	entry.building.Lock()
	defer entry.building.Unlock()
	source, _ := s.source(s.kind, s.name).LastKnown()
	current := appendSecret(slices.Clip(entry.foreign), s.name, source, s.secretCopy())
	isOld := func(version string) bool {
		return !slices.ContainsFunc(current, func(c secret) bool { return c.Version == version })
	}
	if slices.ContainsFunc(entry.index.Versions(s.name), isOld) {
		// What is new waits until there is a text to redact.
		kept := slices.DeleteFunc(append(s.secrets(), entry.foreign...), func(c secret) bool { return !entry.index.Has(c.Revision) })
		entry.index, entry.edition = indexWith(entry.index, kept), secretsEdition{}
	}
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

// secretIndexes keeps an index for each namespace whose Secrets a text was lately searched for.
// None is dropped to make room, which would have it built again and again. An index is in
// proportion to its Secrets, and those have limits for each workspace. The zero secretIndexes is empty.
type secretIndexes struct {
	mu          sync.Mutex
	byNamespace map[copies.Origin]*secretIndex
}

type secretIndex struct {
	idle *time.Timer

	// building guards the rest. It keeps workers from indexing the same Secret, and holds up no other namespace.
	building sync.Mutex
	index    *redact.Index
	// edition is one whose Secrets index has.
	edition secretsEdition
	// foreign are the revisions in index that are no copies.
	foreign []secret
}

// use returns a namespace's entry, which it creates if need be, and keeps it for another indexLifetime.
func (x *secretIndexes) use(origin copies.Origin) *secretIndex {
	x.mu.Lock()
	defer x.mu.Unlock()
	if entry := x.byNamespace[origin]; entry != nil && entry.idle.Reset(indexLifetime) {
		return entry
	}
	if x.byNamespace == nil {
		x.byNamespace = map[copies.Origin]*secretIndex{}
	}
	entry := &secretIndex{}
	entry.idle = time.AfterFunc(indexLifetime, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if x.byNamespace[origin] == entry {
			delete(x.byNamespace, origin)
		}
	})
	x.byNamespace[origin] = entry
	return entry
}

// get returns a namespace's entry, or nil.
func (x *secretIndexes) get(origin copies.Origin) *secretIndex {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.byNamespace[origin]
}
