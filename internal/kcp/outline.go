package kcp

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/mirror"
)

// An object's outline is as much of it as placement.Skip and placement.RevisionOf
// read. That is its metadata, but for a ServiceAccount, which holds nothing secret.
var serviceAccounts = corev1.SchemeGroupVersion.WithResource("serviceaccounts")

// Outlines returns the source of a resource's outlines, in one namespace or in all.
func (c *Client) Outlines(resource schema.GroupVersionResource, namespace string) mirror.Source {
	if resource == serviceAccounts {
		return mirror.FromResource(c.Dynamic.Resource(resource).Namespace(namespace))
	}
	return mirror.FromResource(c.Metadata.Resource(resource).Namespace(namespace))
}

// GetOutline reads one object's outline.
func (c *Client) GetOutline(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (metav1.Object, error) {
	if resource == serviceAccounts {
		return c.Dynamic.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	}
	return c.Metadata.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
}
