package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// These calls change, at a tenant's request, what the cluster has made for its copies.

// DeletePod deletes one, unless it has gone.
func (c *Client) DeletePod(ctx context.Context, namespace string, pod api.Deletion) error {
	return c.deleteExactly(ctx, provider.Pods.GroupVersionResource(), namespace, pod)
}

// ClaimIsInUse reports whether a pod that has a node mounts a claim, which is when the cluster protects that.
func (c *Client) ClaimIsInUse(ctx context.Context, namespace, claim string) (inUse bool, err error) {
	list := pager.SimplePageFunc(func(options metav1.ListOptions) (runtime.Object, error) {
		return c.Core.Pods(namespace).List(ctx, options)
	})
	err = pager.New(list).EachListItem(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="}, func(pod runtime.Object) error {
		for _, volume := range pod.(*corev1.Pod).Spec.Volumes {
			inUse = inUse || volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim
		}
		return nil
	})
	return inUse, err
}

// DiscardClaim marks a claim for DeleteDiscardedClaim, if the cluster would let it be deleted.
func (c *Client) DiscardClaim(ctx context.Context, namespace string, claim api.Deletion) error {
	if err := c.deleteExactly(ctx, VolumeClaims, namespace, claim, metav1.DryRunAll); err != nil {
		return err
	}
	return c.markClaim(ctx, namespace, claim, strconv.Quote(string(claim.UID)))
}

// KeepClaim undoes DiscardClaim.
func (c *Client) KeepClaim(ctx context.Context, namespace string, claim api.Deletion) error {
	return c.markClaim(ctx, namespace, claim, "null")
}

func (c *Client) markClaim(ctx context.Context, namespace string, claim api.Deletion, valueJSON string) error {
	// A UID cannot change, so the patch fails on any other claim.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%s}}}`, claim.UID, copies.DiscardedAnnotation, valueJSON)
	_, err := c.Metadata.Resource(VolumeClaims).Namespace(namespace).Patch(ctx, claim.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// DeleteDiscardedClaim destroys the volume of a claim that DiscardClaim has marked.
func (c *Client) DeleteDiscardedClaim(ctx context.Context, namespace, name string, claim *decide.VolumeClaim) error {
	if !claim.Discarded || claim.IsCopy {
		return fmt.Errorf("nobody has asked to have the claim %s deleted", name)
	}
	return c.deleteExactly(ctx, VolumeClaims, namespace, api.Deletion{Name: name, UID: claim.UID})
}

// deleteExactly succeeds if the name has no object, or another.
func (c *Client) deleteExactly(ctx context.Context, resource schema.GroupVersionResource, namespace string, object api.Deletion, dryRun ...string) error {
	err := c.Metadata.Resource(resource).Namespace(namespace).
		Delete(ctx, object.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &object.UID}, DryRun: dryRun})
	status, _ := errors.AsType[*apierrors.StatusError](err)
	// A webhook can answer 409 too, but names no object.
	if kcp.IsMissing(err, object.Name) || apierrors.IsConflict(err) && status.ErrStatus.Details != nil {
		return nil
	}
	return err
}
