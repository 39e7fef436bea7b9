package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
)

// Delete deletes the decision's copy. Unless the action rests on evidence, it first makes sure, without any cache, that no volume goes with it.
func (o Object) Delete(ctx context.Context, d decide.Decision) (decide.Outcome, error) {
	switch keepVolumes := d.Action != decide.DeleteIfGone && d.Action != decide.DeleteWithVolumes; {
	case keepVolumes && o.kind.GroupKind() == copies.ClaimKind:
		return decide.Outcome{}, errors.New("a volume claim is deleted only with its source")
	case keepVolumes && o.kind == NamespaceKind:
		claims, err := o.client.Metadata.Resource(VolumeClaims).Namespace(o.name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return decide.Outcome{}, fmt.Errorf("checking for volumes: %w", err)
		}
		if slices.ContainsFunc(claims.Items, func(claim metav1.PartialObjectMetadata) bool { return copies.HoldsData(&claim) }) {
			return decide.Outcome{Postponed: outdatedWait}, nil
		}
	case o.isDefaultAccount():
		return o.explain(ctx, d, o.reset(ctx, d.Copy))
	}
	return o.explain(ctx, d, o.resource.Delete(ctx, o.name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: &d.Copy.UID},
		PropagationPolicy: new(metav1.DeletePropagationBackground), // A Job would otherwise leave its pods.
	}))
}

// reset takes back all that the syncer has applied. Deleting a namespace's default
// ServiceAccount would revoke the tokens of its running pods.
func (o Object) reset(ctx context.Context, copied *decide.Copy) error {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(o.kind.GroupVersionKind())
	bare.SetName(o.name)
	if _, err := o.prepareEdit(ctx, copied, bare, true); err != nil {
		return err
	}
	bare.SetUID(copied.UID)
	_, err := forceApply(ctx, o.resource, bare, copies.FieldManager)
	return err
}
