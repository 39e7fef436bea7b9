package cluster

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
)

// Delete deletes the decision's copy. Every delete passes through here. A volume goes
// only if the action rests on evidence about that very claim, or its namespace.
func (o Object) Delete(ctx context.Context, d decide.Decision) (decide.Outcome, error) {
	switch isClaim := o.kind.GroupKind() == copies.ClaimKind; {
	case isClaim && d.Action == decide.DeleteIfGone && d.Stored != nil && d.Stored.ClaimDeleted:
	case o.kind == NamespaceKind && d.Action == decide.DeleteWithVolumes:
	case isClaim:
		return decide.Outcome{}, errors.New("a volume claim is deleted only with its source")
	case o.isDefaultAccount():
		return o.explain(ctx, d, o.reset(ctx, d.Copy))
	default:
		if safe, err := o.protectVolumes(ctx); err != nil {
			return decide.Outcome{}, err
		} else if !safe {
			return decide.Outcome{Postponed: outdatedWait}, nil
		}
	}
	propagation := metav1.DeletePropagationBackground // A Job would otherwise leave its pods.
	if d.Orphan {
		propagation = metav1.DeletePropagationOrphan
	}
	return o.explain(ctx, d, o.resource.Delete(ctx, o.name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &d.Copy.UID}, PropagationPolicy: &propagation,
	}))
}

// reset takes back all that the syncer has applied. Deleting a namespace's default
// ServiceAccount would revoke the tokens of its running pods.
func (o Object) reset(ctx context.Context, copied *decide.Copy) error {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(o.kind.GroupVersionKind())
	bare.SetName(o.name)
	plan, err := o.planEdit(ctx, copied, bare, true)
	if err == nil {
		err = o.adopt(ctx, plan)
	}
	if err != nil {
		return err
	}
	bare.SetUID(copied.UID)
	_, err = forceApply(ctx, o.resource, bare, copies.FieldManager)
	return err
}
