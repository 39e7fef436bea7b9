package syncer

import (
	"context"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/forecast"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
)

const standInNote = "it is not on the cluster yet, so its objects were tried in an empty namespace with the operator's labels and guardrails, under another name"

// checkNamespace returns where the namespace would stand, and chooses the place for its objects' dry runs.
func (c *checker) checkNamespace(ctx context.Context) (decide.NamespaceState, check.Result) {
	proposed, _ := c.proposal.namespace(c.namespace)
	proposed.Name, proposed.Labels = c.about.Name, c.about.Added
	namespace := c.proposedNamespace(proposed)
	stored, _ := c.home.namespace(c.namespace).Get()
	if state := c.namespaceState(); state.Ready && state.Loss == "" && stored != nil && !c.about.IsNew &&
		maps.Equal(stored.Labels, namespace.Labels) && maps.Equal(stored.Annotations, namespace.Annotations) {
		return state, check.Result{}
	}
	forecast.Propose(namespace)
	in := observeNamespace(c.subject, cached.Known(namespace))
	if copied, _ := in.Copy.Get(); c.about.IsNew && (copied != nil || stored != nil) {
		return decide.NamespaceState{}, check.Result{Unchecked: "the cluster still has an earlier namespace of this name"}
	}
	in.Last = decide.NamespaceState{}
	source, _ := in.Source.Get()

	var (
		d       decide.Decision
		standIn string
		err     error
	)
	for range mostDecisions {
		if d = decide.Namespace(in, d.Retry, time.Now()); d.Action == decide.ReadOthers {
			if in.Others, err = c.others(); err != nil {
				return decide.NamespaceState{}, check.Result{Unchecked: notSettled}
			}
			continue
		}
		if d.Action != decide.Apply {
			break
		}
		s := c.named(d)
		if d = dryRun(ctx, s, d, func(ctx context.Context) (decide.Outcome, error) { return c.dryRunNamespace(ctx, s, d, source) }); d.Record != "" {
			break
		}
	}
	if d.Copy == nil && resultOf(d).Error == nil && resultOf(d).Unchecked == "" {
		if standIn, err = c.standIns.get(ctx, c.subject); standIn == "" {
			cause := c.redactor().Describe(workload.OperationCreate, err).Message
			return decide.NamespaceState{}, check.Result{Unchecked: "the syncer cannot make an empty namespace to try it in: " + cause}
		}
		// The real namespace would get the same guardrails.
		c.proposal.place = copies.Place{Origin: c.origin(), Name: standIn}
		d.Result.Error = describe(c.subject, c.redactor(), workload.OperationCreate, err)
	}
	result := resultOf(d)
	if standIn != "" && result.Error == nil {
		result.Notes = []string{standInNote}
	}
	if status, _ := d.Status(time.Now()); status.Error != nil && result.Unchecked == "" && result.Error == nil {
		result.Error = status.Error // A lost volume stops only new ones.
	}
	return decide.StateOf(in, d), result
}

func (c *checker) dryRunNamespace(ctx context.Context, s subject, d decide.Decision, source *decide.NamespaceSource) (decide.Outcome, error) {
	if err := admitNamespace(s, d, c.newNamespacesBefore()); err != nil {
		return decide.Outcome{}, err
	}
	outcome, err := c.caches.cluster.client.Namespace(s.place(), s.proof()).DryRunNamespace(ctx, d, source, s.settings.policy.Labels)
	if err == nil && outcome.Postponed == 0 && d.Copy != nil {
		err = sendGuardrails(ctx, s, s.clusterNamespace, metav1.DryRunAll)
	}
	return outcome, err
}

// newNamespacesBefore counts those of the manifests that would get a first copy on the cluster ahead of this one.
func (c *checker) newNamespacesBefore() (count int) {
	for _, other := range c.proposal.Namespaces {
		if other.Name == c.namespace {
			break
		}
		name := c.caches.clusterNamespace(copies.Origin{Workspace: c.workspace, Namespace: other.Name})
		if c.caches.cluster.namespace(name) == nil && c.wouldPlace(other) {
			count++
		}
	}
	return count
}
