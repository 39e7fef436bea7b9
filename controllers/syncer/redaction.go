package syncer

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/internal/refusal"
	"github.com/landfall-project/landfall/report"
)

// redactor is the one way by which a cluster's words on a subject reach its tenant.
// It reads the caches when it is first used.
type redactor func() redact.Scrubber

func (r redactor) Text(text string) string { return r().Text(text) }

func (r redactor) Describe(operation workload.Operation, err error) *workload.SyncError {
	if err == nil {
		return nil
	}
	return refusal.Describe(r(), operation, err, report.NewError)
}

// distinct returns texts as a tenant may read them, each once.
func (r redactor) distinct(texts []string) (safe []string) {
	for _, text := range texts {
		if text = r.Text(text); !slices.Contains(safe, text) {
			safe = append(safe, text)
		}
	}
	return safe
}

func (r redactor) forOperator(err error) string { return r().ForOperator(err.Error()) }

// redactor knows the subject, and the Secrets of its namespace, which a webhook or a controller can read and quote.
func (s subject) redactor() redactor { return s.requestRedactor(decide.Decision{}) }

// requestRedactor also knows what a request was made from, which the caches may have replaced since.
func (s subject) requestRedactor(d decide.Decision) redactor {
	source, copied := d.Source, d.Copy
	return sync.OnceValue(func() redact.Scrubber {
		scope := redact.Scope{Renames: map[string]string{s.clusterNamespace: s.namespace}, Hidden: append([]string{s.caches.cluster.client.Host}, s.pod.Hidden...)}
		scope.IsAnothers = func(namespace string) bool { return s.caches.cluster.isAnothers(s.workspace, namespace) }
		maps.Copy(scope.Renames, s.pod.Renames)
		if identity := s.caches.cluster.identity.Load(); identity != nil {
			scope.Hidden = append(scope.Hidden, *identity...)
		}
		if own := s.ownRevisions(source, copied); len(own) > 0 {
			scope.Object, scope.Secrets = own[0], own[1:]
		}
		if s.proposal != nil {
			scope.Secrets = append(scope.Secrets, s.proposal.secrets...)
			scope.Renames[s.proposal.place.Name] = s.namespace
		}
		scope.Blind = s.blind() // The state is read first, so the Secrets are at least as new.
		foreign := s.foreign()
		scope.Blind, scope.Index = scope.Blind || foreign.failed, s.secretIndex(foreign)
		return redact.New(scope)
	})
}

// ownRevisions returns the subject as its tenant wrote it and, for a Secret, its other revisions that are in play.
func (s subject) ownRevisions(sent *decide.Source, replaced *decide.Copy) (own []*unstructured.Unstructured) {
	isSecret := s.kind == copies.SecretKind
	if sent != nil && sent.Content == nil {
		sent = nil // Nothing of it was sent.
	}
	if sent != nil {
		own = append(own, sent.Content.Unpack())
	}
	if source, _ := s.source(s.kind, s.name).LastKnown(); source != nil && source.Content != nil && !source.Skipped && source != sent && (isSecret || sent == nil) {
		own = append(own, source.Content.Unpack())
	}
	if !isSecret {
		return own
	}
	if replaced != nil {
		own = append(own, replaced.Secret.Unpack())
	}
	if copied := s.secretCopy(); copied != nil && copied != replaced {
		own = append(own, copied.Secret.Unpack())
	}
	return own
}

// secretCopy returns the cluster's Secret of the subject's name, or nil.
func (s subject) secretCopy() *decide.Copy {
	if cache := s.copies(copies.SecretKind); cache != nil {
		return cache.Get(mirror.Key{Namespace: s.clusterNamespace, Name: s.name})
	}
	return nil
}

// recordStatus is the decision's Status, less the foreign Secrets that were not known when its
// texts were redacted. A record keeps those texts until the object changes.
func (s subject) recordStatus(d decide.Decision, now time.Time) (_ workload.RecordStatus, changed bool) {
	status, changed := d.Status(now)
	if s.foreignChanges() == 0 {
		return status, changed
	}
	safe, redactor := status.DeepCopy(), s.redactor()
	for _, text := range clusterTexts(safe) {
		*text = redactor().Again(*text)
	}
	if equality.Semantic.DeepEqual(safe, &status) {
		return status, changed
	}
	return *safe, !equality.Semantic.DeepEqual(safe, d.Previous())
}

// clusterTexts returns the messages of a record that can hold a cluster's words.
func clusterTexts(status *workload.RecordStatus) (texts []*string) {
	for i := range status.Warnings {
		texts = append(texts, &status.Warnings[i])
	}
	if status.Health != nil && status.Health.Message != "" {
		texts = append(texts, &status.Health.Message)
	}
	// What is said of volumes is in Landfall's words, and the tenant needs the names in it.
	if failure := status.Error; failure != nil && failure.Reason != workload.ReasonVolumeLost && failure.Reason != workload.ReasonVolumesHeld {
		texts = append(texts, &failure.Message)
		for i := range failure.Causes {
			texts = append(texts, &failure.Causes[i].Message)
		}
	}
	return texts
}

// secretsState is that of the caches which have the Secrets that the cluster can quote. Only the
// syncer puts a tenant's Secret on the cluster, so a cache of copies that is behind still has them all.
func (s subject) secretsState() (state mirror.State, cached bool) {
	if cache := s.copies(copies.SecretKind); cache != nil {
		if state, foreign := cache.State(), s.foreignCache(); state.Listed && foreign != nil {
			return foreign.watch.State(), true
		}
		return cache.State(), true
	}
	if sources := s.sources(copies.SecretKind); sources != nil {
		return sources.StateIn(s.workspace), true
	}
	// The target syncs no Secret. Without a home, there is no record to write either.
	return mirror.State{Listed: s.home == nil}, false
}

// blind reports whether the Secrets that the cluster may quote are not known.
func (s subject) blind() bool {
	state, _ := s.secretsState()
	return !state.Listed
}

// secretsLoading reports whether the subject is blind only because a first list has yet to end.
func (s subject) secretsLoading() bool {
	state, cached := s.secretsState()
	return cached && state.Loading()
}
