package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/forecast"
	"github.com/landfall-project/landfall/internal/copies"
)

// DryRunObject is ApplyObject, but changes nothing. The Change is set if the cluster would take it.
func (o Object) DryRunObject(ctx context.Context, d decide.Decision, source *unstructured.Unstructured) (*forecast.Change, decide.Outcome, error) {
	plan, err := o.planObject(ctx, d, source)
	if err != nil {
		return nil, decide.Outcome{}, err
	}
	applied, outcome, err := o.dryRun(ctx, d, plan)
	if applied == nil {
		return nil, outcome, err
	}
	plan.warnOfDifferences(ctx, applied)
	return &forecast.Change{Kind: o.kind, IsNew: d.Copy == nil && plan.Live == nil, Live: plan.Live, Desired: plan.Desired, Applied: applied}, outcome, nil
}

// DryRunNamespace is ApplyNamespace, but changes nothing.
func (o Object) DryRunNamespace(ctx context.Context, d decide.Decision, source *decide.NamespaceSource, operatorLabels map[string]string) (outcome decide.Outcome, err error) {
	var p plan
	if p.Desired, err = o.planNamespace(source, operatorLabels); err == nil {
		_, outcome, err = o.dryRun(ctx, d, p)
	}
	return outcome, err
}

func (o Object) dryRun(ctx context.Context, d decide.Decision, p plan) (applied *unstructured.Unstructured, _ decide.Outcome, err error) {
	if p.Desired = scaled(p.Desired, d.Scale); p.hasStale() {
		applied, err = o.dryRunResult(ctx, p)
	} else {
		applied, err = o.send(ctx, d, p.Desired, metav1.DryRunAll)
	}
	switch {
	case err != nil:
		outcome, err := o.explain(ctx, d, err)
		return nil, outcome, err
	case !copies.KeepsMarks(p.Desired, applied):
		return nil, decide.Outcome{}, errMarksChanged
	}
	return applied, decide.Outcome{}, nil
}

// dryRunResult stands in for two writes, the adoption of stale fields and the apply, of which a dry run would forget the first.
func (o Object) dryRunResult(ctx context.Context, p plan) (*unstructured.Unstructured, error) {
	patch, err := client.MergeFrom(p.Live).Data(p.Result(p.stale))
	if err != nil {
		return nil, err
	}
	return o.resource.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{
		FieldManager: copies.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: []string{metav1.DryRunAll},
	})
}

// DryRunCreate returns what the cluster would make of an object that one of its controllers creates.
func (c *Client) DryRunCreate(ctx context.Context, resource schema.GroupVersionResource, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	quiet, _ := CollectWarnings(ctx) // A record has none of these.
	return c.Dynamic.Resource(resource).Namespace(object.GetNamespace()).Create(quiet, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}
