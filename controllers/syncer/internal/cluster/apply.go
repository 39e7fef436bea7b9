package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
)

// createOnly is a resource version that no object has. An apply that creates
// ignores it, and one that meets an object is a conflict.
const createOnly = "1"

// errMarksChanged is for a copy that no cache would know as one.
var errMarksChanged = Refusal{workload.ReasonUnknown, "the cluster's admission changes the label or annotations that mark a copy"}

// ApplyObject makes the copy of a source, and puts the result in the cache.
func (o Object) ApplyObject(ctx context.Context, d decide.Decision, source *unstructured.Unstructured, cache *mirror.Mirror[decide.Copy]) (decide.Outcome, error) {
	plan, err := o.planObject(ctx, d, source)
	if err == nil {
		err = o.adopt(ctx, plan)
	}
	if err != nil {
		return decide.Outcome{}, err
	}
	applied, outcome, err := o.apply(ctx, d, scaled(plan.Desired, d.Scale), cache)
	if outcome.Copy == nil {
		return outcome, err
	}
	plan.warnOfDifferences(ctx, applied)
	outcome.Digest = d.Variant.Digest(outcome.Copy)
	return outcome, nil
}

// planObject translates a source. It changes nothing.
func (o Object) planObject(ctx context.Context, d decide.Decision, source *unstructured.Unstructured) (plan, error) {
	if err := copies.CheckDepth(source); err != nil {
		return plan{}, Refusal{workload.ReasonInvalid, err.Error()}
	}
	desired, warnings := o.client.Owner.Copy(source, o.place)
	warn(ctx, warnings...)
	if d.Variant.SelectsNamespaces {
		if err := o.translateSelectors(ctx, d.Copy, desired); err != nil {
			return plan{}, err
		}
	}
	if d.Variant.HoldTTL {
		unstructured.RemoveNestedField(desired.Object, "spec", "ttlSecondsAfterFinished")
	}
	if o.kind.GroupKind() == copies.CronJobKind {
		if copies.SetStandby(desired, d.Variant.Standby); d.Variant.Standby {
			warn(ctx, "suspended here for as long as its former target runs it")
		}
	}
	return o.planEdit(ctx, d.Copy, desired, d.Copy != nil && d.Copy.Stamp.Revision != d.Source.Revision)
}

// ApplyNamespace makes the copy of a namespace, and puts the result in the cache.
func (o Object) ApplyNamespace(ctx context.Context, d decide.Decision, source *decide.NamespaceSource, operatorLabels map[string]string, cache *mirror.Mirror[decide.Copy]) (decide.Outcome, error) {
	desired, err := o.planNamespace(source, operatorLabels)
	if err != nil {
		return decide.Outcome{}, err
	}
	_, outcome, err := o.apply(ctx, d, desired, cache)
	return outcome, err
}

func (o Object) planNamespace(source *decide.NamespaceSource, operatorLabels map[string]string) (*unstructured.Unstructured, error) {
	if len(source.Labels) > copies.MaxNamespaceLabels {
		return nil, Refusal{workload.ReasonTooLarge, fmt.Sprintf("a namespace can have at most %d labels", copies.MaxNamespaceLabels)}
	}
	return o.client.Owner.CopyNamespace(o.name, source.Stamp, source.Labels, operatorLabels), nil
}

func (o Object) apply(ctx context.Context, d decide.Decision, desired *unstructured.Unstructured, cache *mirror.Mirror[decide.Copy]) (*unstructured.Unstructured, decide.Outcome, error) {
	applied, err := o.send(ctx, d, desired)
	if err != nil {
		outcome, err := o.explain(ctx, d, err)
		return nil, outcome, err
	}
	if applied.GetLabels()[copies.OwnerLabel] == string(o.client.Owner) {
		if copied := cache.Observe(applied); copied != nil && copied.Stamp.UID == d.UID && copied.Stamp.Revision == d.Result.Revision {
			return applied, decide.Outcome{Copy: copied}, nil
		}
	}
	return nil, decide.Outcome{}, errMarksChanged
}

// send applies to the decision's copy, or else creates. It never adopts.
func (o Object) send(ctx context.Context, d decide.Decision, desired *unstructured.Unstructured, dryRun ...string) (*unstructured.Unstructured, error) {
	if d.Copy != nil {
		desired.SetUID(d.Copy.UID)
	} else if !o.isDefaultAccount() {
		desired.SetResourceVersion(createOnly)
	}
	return forceApply(ctx, o.resource, desired, copies.FieldManager, dryRun...)
}

func scaled(desired *unstructured.Unstructured, scale decide.Scale) *unstructured.Unstructured {
	if scale == (decide.Scale{}) {
		return desired
	}
	desired = desired.DeepCopy()
	unstructured.RemoveNestedField(desired.Object, "spec", "replicas")
	if scale.Replicas != nil {
		_ = unstructured.SetNestedField(desired.Object, *scale.Replicas, "spec", "replicas") // A spec that is no object is the cluster's to refuse.
		desired.SetResourceVersion(scale.IfVersion)
	}
	return desired
}
