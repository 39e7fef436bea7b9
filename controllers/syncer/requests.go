package syncer

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
)

// foundCopy is what a live read found where the mirror was wrong. copy is nil for nothing.
type foundCopy struct {
	copy *copied
}

// loadCopy sets the pass's copy.
func (p *pass) loadCopy(inventory *mirror.Mirror[copied], key mirror.Key) {
	p.copy = inventory.Get(key)
	if p.memory.found != nil {
		p.copy, p.memory.found = p.memory.found.copy, nil
	}
}

// createOnly is a resource version that no object has. An apply that creates
// ignores it, and one that meets an object is a conflict.
const createOnly = "1"

// apply creates or updates the pass's copy, and never anything else of that name.
func (p *pass) apply(ctx context.Context, resource dynamic.ResourceInterface, inventory *mirror.Mirror[copied], desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if p.copy != nil {
		desired.SetUID(p.copy.uid)
	} else if !p.task.isDefaultAccount() {
		desired.SetResourceVersion(createOnly)
	}
	applied, err := forceApply(ctx, resource, desired, copies.FieldManager)
	if err != nil {
		return nil, p.checkPreconditions(ctx, resource, desired.GetName(), err)
	}
	if p.copy = inventory.Observe(applied); p.copy == nil || applied.GetLabels()[copies.OwnerLabel] != string(p.owner) {
		return nil, refusal{workload.ReasonUnknown, "the cluster's admission removes the label or annotations that mark a copy"}
	}
	return applied, nil
}

func forceApply(ctx context.Context, resource dynamic.ResourceInterface, desired *unstructured.Unstructured, manager string, dryRun ...string) (*unstructured.Unstructured, error) {
	body, err := copies.ApplyBody(desired)
	if err != nil {
		return nil, err
	}
	return resource.Patch(ctx, desired.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: manager, Force: new(true), DryRun: dryRun})
}

// remove deletes the pass's copy, and never anything else of that name.
func (p *pass) remove(ctx context.Context, resource dynamic.ResourceInterface, name string) error {
	err := resource.Delete(ctx, name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: &p.copy.uid},
		PropagationPolicy: new(metav1.DeletePropagationBackground), // A Job would otherwise leave its pods.
	})
	if err != nil {
		return p.checkPreconditions(ctx, resource, name, err)
	}
	return nil
}

// checkPreconditions finds out whether a request failed because the name holds
// something other than the pass's copy. If not, it returns the request's error.
func (p *pass) checkPreconditions(ctx context.Context, resource dynamic.ResourceInterface, name string, err error) error {
	if !apierrors.IsConflict(err) && !blamesUID(err) {
		return err
	}
	live, getErr := resource.Get(ctx, name, metav1.GetOptions{})
	switch {
	case isMissing(getErr, name) && p.copy != nil:
		p.memory.found = &foundCopy{}
		return errLookAgain
	case getErr != nil, p.copy != nil && live.GetResourceVersion() == p.copy.version:
		return err
	}

	stamp, ours := p.owner.StampOf(live)
	if !ours && copies.AppliedFields(live, copies.FieldManager) != nil {
		// Someone has removed the stamp from a copy. Applying it again repairs that.
		stamp, ours = copies.Stamp{Origin: p.task.origin(), UID: p.uid}, live.GetNamespace() != ""
	}
	switch {
	case ours && live.GetLabels()[copies.GuardrailLabel] == "":
		p.memory.found = &foundCopy{copiedFrom(live, stamp)}
		return errLookAgain
	case p.copy != nil:
		p.memory.found = &foundCopy{}
		return errLookAgain
	case p.task.kind == copies.NamespaceKind:
		return refusal{workload.ReasonNamespaceUnavailable, "its name on the cluster belongs to a namespace that Landfall did not create"}
	default:
		return refusal{workload.ReasonConflict, "the name belongs to an object on the cluster that is not a copy from this workspace"}
	}
}

func blamesUID(err error) bool {
	status, ok := err.(apierrors.APIStatus)
	return ok && status.Status().Details != nil &&
		slices.ContainsFunc(status.Status().Details.Causes, func(cause metav1.StatusCause) bool { return cause.Field == "metadata.uid" })
}

// operation is what applying the pass's object now would be.
func (p *pass) operation() workload.Operation {
	if p.copy == nil {
		return workload.OperationCreate
	}
	return workload.OperationUpdate
}
