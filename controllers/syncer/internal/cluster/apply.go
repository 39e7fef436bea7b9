package cluster

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/leftover"
	"github.com/landfall-project/landfall/internal/mirror"
)

// createOnly is a resource version that no object has. An apply that creates
// ignores it, and one that meets an object is a conflict.
const createOnly = "1"

// ApplyObject makes the copy of a source, and puts the result in the cache.
func (o Object) ApplyObject(ctx context.Context, d decide.Decision, source *unstructured.Unstructured, cache *mirror.Mirror[decide.Copy]) (decide.Outcome, error) {
	if err := copies.CheckDepth(source); err != nil {
		return decide.Outcome{}, Refusal{workload.ReasonInvalid, err.Error()}
	}
	desired, warnings := o.client.Owner.Copy(source, o.place)
	warn(ctx, warnings...)
	if d.Variant.SelectsNamespaces {
		if err := o.translateSelectors(ctx, d.Copy, desired); err != nil {
			return decide.Outcome{}, err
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
	fresh, err := o.prepareEdit(ctx, d.Copy, desired, d.Copy != nil && d.Copy.Stamp.Revision != d.Source.Revision)
	if err != nil {
		return decide.Outcome{}, err
	}
	applied, outcome, err := o.apply(ctx, d, scaled(desired, d.Scale), cache)
	if outcome.Copy == nil {
		return outcome, err
	}
	if fresh != nil {
		if paths := (leftover.Edit{Live: applied, Desired: desired}).Differences(fresh); len(paths) > 0 {
			warn(ctx, "the cluster set these fields when it made the copy, and a fresh create would now get other values: "+strings.Join(paths, ", "))
		}
	}
	outcome.Digest = d.Variant.Digest(outcome.Copy)
	return outcome, nil
}

// ApplyNamespace makes the copy of a namespace, and puts the result in the cache.
func (o Object) ApplyNamespace(ctx context.Context, d decide.Decision, source *decide.NamespaceSource, operatorLabels map[string]string, cache *mirror.Mirror[decide.Copy]) (decide.Outcome, error) {
	if len(source.Labels) > copies.MaxNamespaceLabels {
		return decide.Outcome{}, Refusal{workload.ReasonTooLarge, fmt.Sprintf("a namespace can have at most %d labels", copies.MaxNamespaceLabels)}
	}
	_, outcome, err := o.apply(ctx, d, o.client.Owner.CopyNamespace(o.name, source.Stamp, source.Labels, operatorLabels), cache)
	return outcome, err
}

func (o Object) apply(ctx context.Context, d decide.Decision, desired *unstructured.Unstructured, cache *mirror.Mirror[decide.Copy]) (*unstructured.Unstructured, decide.Outcome, error) {
	if d.Copy != nil {
		desired.SetUID(d.Copy.UID)
	} else if !o.isDefaultAccount() {
		desired.SetResourceVersion(createOnly)
	}
	applied, err := forceApply(ctx, o.resource, desired, copies.FieldManager)
	if err != nil {
		outcome, err := o.explain(ctx, d, err)
		return nil, outcome, err
	}
	if applied.GetLabels()[copies.OwnerLabel] == string(o.client.Owner) {
		if copied := cache.Observe(applied); copied != nil && copied.Stamp.UID == d.UID && copied.Stamp.Revision == d.Result.Revision {
			return applied, decide.Outcome{Copy: copied}, nil
		}
	}
	return nil, decide.Outcome{}, Refusal{workload.ReasonUnknown, "the cluster's admission changes the label or annotations that mark a copy"}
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
