package kcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// Bindings returns the client of APIBindings.
func (c *Client) Bindings() dynamic.ResourceInterface {
	return c.Dynamic.Resource(c.Features.apis().WithResource("apibindings"))
}

// GetBinding reads one APIBinding.
func (c *Client) GetBinding(ctx context.Context, name string) (*Binding, error) {
	object, err := c.Bindings().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the APIBinding %s: %w", name, err)
	}
	return BindingFrom(object), nil
}

// Bind creates a sealed binding, named after its export, that accepts the claims.
func (c *Client) Bind(ctx context.Context, path logicalcluster.Path, export string, claims []Claim) error {
	return c.BindAs(ctx, export, path, export, claims, Notes{})
}

// BindAs is Bind with a name for the binding and, for a target's export, the hub's Notes.
func (c *Client) BindAs(ctx context.Context, name string, path logicalcluster.Path, export string, claims []Claim, notes Notes) error {
	annotations := notes.addTo(seal(1, claims))
	annotations[createdWithAnnotation] = c.Features.apis().Version
	binding := &bindingChange{
		Metadata: metav1.ObjectMeta{Name: name, Annotations: annotations},
		Spec: changeSpec{
			Reference:        &apisv1alpha2.BindingReference{Export: &apisv1alpha2.ExportBindingReference{Path: path.String(), Name: export}},
			PermissionClaims: c.answer(claims, apisv1alpha2.ClaimAccepted),
		},
	}
	if err := create(ctx, c.Bindings(), c.Features.apis().WithKind("APIBinding"), binding); err != nil {
		return fmt.Errorf("binding %s: %w", path.Join(export), err)
	}
	return nil
}

// Accept makes a binding accept just these claims, and seals it. They must differ from those it accepts.
func (c *Client) Accept(ctx context.Context, binding *Binding, claims []Claim) error {
	return c.changeBinding(ctx, binding, seal(binding.Generation+1, claims), c.answer(binding.inOfferedVerbs(claims), apisv1alpha2.ClaimAccepted))
}

// SetNotes writes those of the Notes that are not empty, and keeps a seal.
func (c *Client) SetNotes(ctx context.Context, binding *Binding, notes Notes) error {
	annotations := notes.addTo(map[string]string{})
	// Where kcp serves two versions, a mere annotation can raise the generation, which is all that seals a
	// binding after Accept. It is asked for and not guessed: one too high would seal a tenant's next edit.
	if c.Features.V1alpha2 && binding.Sealed {
		foreseen, err := c.patchBinding(ctx, binding, annotations, nil, metav1.DryRunAll)
		if err != nil {
			return err
		}
		maps.Copy(annotations, seal(foreseen.Generation, claimsOf(binding.answers)))
	}
	return c.changeBinding(ctx, binding, annotations, nil)
}

// Release rejects every claim of a binding. That must come before Unbind:
// deleting a binding leaves its objects visible to wildcard lists.
func (c *Client) Release(ctx context.Context, binding *Binding) error {
	claims := claimsOf(binding.answers)
	return c.changeBinding(ctx, binding, map[string]string{releasingAnnotation: "true"}, c.answer(claims, apisv1alpha2.ClaimRejected))
}

// Unbind deletes a binding, unless it has changed since it was read.
func (c *Client) Unbind(ctx context.Context, binding *Binding) error {
	preconditions := &metav1.Preconditions{UID: &binding.UID, ResourceVersion: &binding.resourceVersion}
	if err := c.Bindings().Delete(ctx, binding.Name, metav1.DeleteOptions{Preconditions: preconditions}); err != nil {
		return fmt.Errorf("deleting the APIBinding %s: %w", binding.Name, err)
	}
	return nil
}

func (c *Client) changeBinding(ctx context.Context, binding *Binding, annotations map[string]string, answers []json.RawMessage) error {
	_, err := c.patchBinding(ctx, binding, annotations, answers)
	return err
}

func (c *Client) patchBinding(ctx context.Context, binding *Binding, annotations map[string]string, answers []json.RawMessage, dryRun ...string) (*Binding, error) {
	patch, err := json.Marshal(bindingChange{
		Metadata: metav1.ObjectMeta{ResourceVersion: binding.resourceVersion, Annotations: annotations},
		Spec:     changeSpec{PermissionClaims: answers},
	})
	if err != nil {
		return nil, err
	}
	changed, err := c.Bindings().Patch(ctx, binding.Name, types.MergePatchType, patch, metav1.PatchOptions{DryRun: dryRun})
	if err != nil {
		return nil, fmt.Errorf("changing the APIBinding %s: %w", binding.Name, err)
	}
	return BindingFrom(changed), nil
}

// bindingChange is a new APIBinding or a merge patch of one, in either version.
type bindingChange struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     changeSpec        `json:"spec"`
}

type changeSpec struct {
	Reference        *apisv1alpha2.BindingReference `json:"reference,omitempty"`
	PermissionClaims []json.RawMessage              `json:"permissionClaims,omitempty"`
}

//nolint:errchkjson // Claims hold only strings and booleans.
func (c *Client) answer(claims []Claim, state apisv1alpha2.AcceptablePermissionClaimState) []json.RawMessage {
	answers := make([]json.RawMessage, len(claims))
	for i, claim := range claims {
		if !c.Features.V1alpha2 {
			answers[i], _ = json.Marshal(apisv1alpha1.AcceptablePermissionClaim{
				PermissionClaim: claim.v1alpha1(),
				State:           apisv1alpha1.AcceptablePermissionClaimState(state),
			})
			continue
		}
		answers[i], _ = json.Marshal(apisv1alpha2.AcceptablePermissionClaim{
			ScopedPermissionClaim: apisv1alpha2.ScopedPermissionClaim{
				PermissionClaim: claim.v1alpha2(),
				Selector:        apisv1alpha2.PermissionClaimSelector{MatchAll: true},
			},
			State: state,
		})
	}
	return answers
}
