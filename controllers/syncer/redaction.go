package syncer

import (
	"maps"
	"slices"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

const withheld = "the cluster's words are withheld, since they could quote a Secret that the syncer cannot list: ask the operator"

// redactor makes a cluster's text safe.
type redactor struct {
	report report.Redactor
	// blind is true if the Secrets that the text may quote are not known.
	blind bool
}

func (r redactor) text(text string) string {
	if r.blind {
		return withheld
	}
	return r.report.Text(text)
}

func (r redactor) forOperator(err error) string {
	if r.blind {
		return withheld
	}
	return r.report.ForOperator(err.Error())
}

func (r redactor) describe(operation workload.Operation, err error) *workload.SyncError {
	failure := r.report.Describe(operation, err)
	if failure != nil && r.blind {
		// It is tried again soon, and has a cause of its own, so that the real words replace it.
		failure = report.NewError(operation, failure.Reason, withheld)
		failure.Retry, failure.Causes = workload.RetryBackoff, []workload.Cause{{Message: withheld}}
	}
	return failure
}

// plainRedactor hides names, and knows no object.
func (s subject) plainRedactor() report.Redactor {
	plain := report.Redactor{Renames: map[string]string{s.clusterNamespace: s.namespace}, Hidden: []string{s.caches.cluster.client.Host}}
	if identity := s.caches.cluster.identity.Load(); identity != nil {
		plain.Hidden = append(plain.Hidden, *identity...)
	}
	return plain
}

// ownRedactor also knows the subject, as its tenant wrote it.
func (s subject) ownRedactor() redactor {
	own := redactor{report: s.plainRedactor()}
	if source, _ := s.source(s.kind, s.name).LastKnown(); source != nil && !source.Skipped {
		own.report.Object = source.Content.Unpack()
	}
	return own
}

// fullRedactor also knows the Secrets of the namespace, which a webhook or a controller can
// read and quote: as kcp has them and, after a refused update or delete, as the cluster still does.
func (s subject) fullRedactor() redactor {
	full, revisions := s.ownRedactor(), map[string]workload.Revision{}
	var inWorkspace cached.Value[map[string]*decide.Source]
	if sources := s.sources(copies.SecretKind); sources != nil {
		inWorkspace = sources.ReadAll(s.workspace, s.namespace)
	}
	secrets, listed := inWorkspace.LastKnown()
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if secret := secrets[name]; !secret.Skipped && (s.kind != copies.SecretKind || name != s.name) {
			full.report.Secrets, revisions[name] = append(full.report.Secrets, secret.Content.Unpack()), secret.Revision
		}
	}
	// Only the syncer puts a tenant's Secret on the cluster, so a cache that is behind still has them all.
	if cache := s.copies(copies.SecretKind); cache != nil {
		var onCluster map[string]*decide.Copy
		onCluster, listed = cache.ReadAll("", s.clusterNamespace).LastKnown()
		for name, secret := range onCluster {
			switch {
			case s.kind == copies.SecretKind && name == s.name && full.report.Object == nil:
				full.report.Object = secret.Secret.Unpack()
			case secret.Stamp.Revision != revisions[name]:
				full.report.Secrets = append(full.report.Secrets, secret.Secret.Unpack())
			}
		}
	} else if s.home == nil {
		listed = true // The target syncs no Secret, and there is no record to write.
	}
	full.blind = !listed
	return full
}

// requestRedactor also knows what a request was made from, which the caches may have replaced since.
func (s subject) requestRedactor(d decide.Decision) redactor {
	full := s.fullRedactor()
	if s.kind == copies.SecretKind && full.report.Object != nil {
		full.report.Secrets = append(full.report.Secrets, full.report.Object)
	}
	if s.kind == copies.SecretKind && d.Copy != nil {
		full.report.Object = d.Copy.Secret.Unpack()
		full.report.Secrets = append(full.report.Secrets, full.report.Object)
	}
	if d.Source != nil {
		full.report.Object = d.Source.Content.Unpack()
	}
	return full
}

// healthRedactor spares a copy that is only starting the cost of its neighbours' Secrets.
func (s subject) healthRedactor(health *workload.Health) redactor {
	if health.Degraded() {
		return s.fullRedactor()
	}
	return s.ownRedactor()
}

// secretsLoading reports whether fullRedactor would be blind only because a first list has yet to end.
func (s subject) secretsLoading() bool {
	if cache := s.copies(copies.SecretKind); cache != nil {
		return cache.State().Loading()
	}
	sources := s.sources(copies.SecretKind)
	return sources != nil && sources.State().Loading()
}
