package syncer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/forecast"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/hostnames"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// checkObject dry-runs one object, and what controllers would make for it.
func (c *checker) checkObject(ctx context.Context, namespace decide.NamespaceState, manifest *unstructured.Unstructured) (trial forecast.Trial) {
	s := c.subject
	s.key = objectKey(c.origin(), manifest.GroupVersionKind().GroupKind(), manifest.GetName())
	kind, isSynced := s.settings.kind(s.kind)
	if !isSynced {
		return forecast.Trial{Result: check.Result{NotSynced: true}}
	}
	stored, known := c.stored(ctx, s, kind)
	if !known {
		return forecast.Trial{Result: check.Result{Unchecked: notSettled}}
	}
	object, err := forecast.Source(kind, manifest, stored)
	if err != nil {
		return forecast.Trial{Result: check.Result{Error: report.NewError(forecast.Operation(stored == nil), workload.ReasonInvalid, s.redactor().Text(err.Error()))}}
	}
	object.SetNamespace(s.namespace)
	source := decide.NewSource(kind, object.DeepCopy(), time.Now())
	if source.Skipped {
		return forecast.Trial{Result: check.Result{NotSynced: true}}
	}
	in := observeObject(s, cached.Known(source), namespace)
	in.AccountPending = cached.Known(false)

	d, change := c.decideAndDryRun(ctx, s, in, object)
	d.NameWarnings = hostnames.Warnings(object, &hostnameView{subject: s, services: s.sources(copies.ServiceKind)})
	if trial = (forecast.Trial{Result: resultOf(d), Source: object, Change: change}); change == nil {
		return trial
	}
	trial.Unchecked = change.Untested()
	claims := slices.Collect(maps.Keys(c.caches.cluster.volumeClaims.List("", c.proposal.place.Name)))
	for _, made := range change.Makes(claims, forecast.LeastReplicas(c.proposal.Objects, decide.Scaled{Kind: s.kind, Name: s.name})) {
		if trial = c.dryRunMade(ctx, s, d, trial, made); trial.Health != nil {
			break
		}
	}
	return trial
}

// stored returns the object as the workspace has it, or nil. A namespace that is new has nothing.
func (c *checker) stored(ctx context.Context, s subject, kind provider.Kind) (_ *unstructured.Unstructured, known bool) {
	source, known := s.source(s.kind, s.name).Get()
	switch {
	case c.about.IsNew:
		return nil, true
	case source == nil:
		return nil, known
	case source.Skipped && !kind.HasStatus: // It is cached without content.
		object := &unstructured.Unstructured{}
		object.SetUID(source.UID)
		return object, true
	}
	whole, _ := s.withContent(ctx, kind, source)
	if whole == nil {
		return nil, false
	}
	return whole.Content.Unpack(), true
}

// decideAndDryRun returns the last decision, and the change if the cluster has taken one.
func (c *checker) decideAndDryRun(ctx context.Context, s subject, in decide.ObjectInput, source *unstructured.Unstructured) (d decide.Decision, change *forecast.Change) {
	object := c.caches.cluster.client.Object(in.Kind, c.proposal.place, s.name)
	for range mostDecisions {
		switch d = c.charge(s, in, decide.Object(in, d.Retry, time.Now())); d.Action {
		case decide.ReadOthers:
			in.Others, _ = c.others() // Without them, it asks until it is out of decisions.
			continue
		case decide.Find:
			d = dryRun(ctx, s, d, object.Find)
		case decide.Apply:
			d = dryRun(ctx, s, d, func(ctx context.Context) (outcome decide.Outcome, err error) {
				change, outcome, err = object.DryRunObject(ctx, d, source)
				return outcome, err
			})
		default:
			return d, nil
		}
		if d.Record != "" {
			break
		}
	}
	return d, change
}

func (c *checker) charge(s subject, in decide.ObjectInput, d decide.Decision) decide.Decision {
	c.account.mu.Lock()
	defer c.account.mu.Unlock()
	return c.caches.quotas.charge(c.account, s, in, d)
}

// dryRunMade adds to a workload's trial that of one of its pods or claims.
func (c *checker) dryRunMade(ctx context.Context, s subject, d decide.Decision, trial forecast.Trial, made forecast.Made) forecast.Trial {
	if c.isAccountToCome(builtin.ServiceAccountOf(made.Object)) {
		made.UseDefaultAccount()
		trial.Notes = append(trial.Notes, "its pod was tried with the ServiceAccount default, since its own is not on the cluster yet")
	}
	admitted, err := c.caches.cluster.client.DryRunCreate(ctx, made.Kind.GroupVersionResource(), made.Object)
	switch failure := s.requestRedactor(d).Describe(workload.OperationCreate, err); {
	case failure == nil:
		made.Object = admitted
		trial.Made = append(trial.Made, made)
	case failure.Reason == workload.ReasonQuotaExceeded:
		made.Refusal = failure
		trial.Made = append(trial.Made, made)
	case failure.Reason == workload.ReasonForbidden:
		trial.Unchecked = cmp.Or(trial.Unchecked, fmt.Sprintf("its %s could not be tried: %s: ask the operator", made.Kind.Resource, failure.Message))
	case isNoAnswer(failure):
		trial.Unchecked = cmp.Or(trial.Unchecked, fmt.Sprintf("its %s could not be tried: %s", made.Kind.Resource, failure.Message))
	default:
		trial.Health = health.PodsRefused(failure.Message)
	}
	return trial
}

// isAccountToCome reports whether the cluster lacks a ServiceAccount that the manifests have, or may have.
func (c *checker) isAccountToCome(name string) bool {
	cache := c.copies(copies.ServiceAccountKind)
	if name == "" || name == "default" || cache == nil || cache.Get(mirror.Key{Namespace: c.proposal.place.Name, Name: name}) != nil {
		return false
	}
	return c.proposal.Partial || slices.ContainsFunc(c.proposal.Objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() == name && object.GroupVersionKind().GroupKind() == copies.ServiceAccountKind
	})
}
