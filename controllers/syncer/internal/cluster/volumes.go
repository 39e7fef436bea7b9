package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/copies"
)

// protectVolumes makes sure, without any cache, that no volume would go with the copy. It is false if one would.
func (o Object) protectVolumes(ctx context.Context) (safe bool, err error) {
	claims, err := o.client.Metadata.Resource(VolumeClaims).Namespace(o.place.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, fmt.Errorf("checking for volumes: %w", err)
	}
	for _, claim := range claims.Items {
		if !copies.HoldsData(&claim) {
			continue
		}
		if o.kind == NamespaceKind {
			return false, nil
		}
		if copies.MayBeCollected(&claim) {
			if err := o.client.pin(ctx, &claim); err != nil {
				return false, fmt.Errorf("keeping the claim %s from the garbage collector: %w", claim.Name, err)
			}
		}
	}
	return true, nil
}

// pin adds a claim's namespace to its owners. The garbage collector spares what has an owner left.
func (c *Client) pin(ctx context.Context, claim *metav1.PartialObjectMetadata) error {
	namespace, err := c.Metadata.Resource(NamespaceKind.GroupVersionResource()).Get(ctx, claim.Namespace, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// Owners are merged by their UIDs.
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{
		{APIVersion: NamespaceKind.Version, Kind: NamespaceKind.Kind, Name: namespace.Name, UID: namespace.UID},
	}}})
	if err != nil {
		return err
	}
	_, err = c.Metadata.Resource(VolumeClaims).Namespace(claim.Namespace).Patch(ctx, claim.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}
