package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
)

// GuardrailResources are the operator's objects in each namespace, by kind.
var GuardrailResources = map[string]schema.GroupVersionResource{
	"ResourceQuota": {Version: "v1", Resource: "resourcequotas"},
	"LimitRange":    {Version: "v1", Resource: "limitranges"},
	"NetworkPolicy": {Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
}

// ApplyGuardrail puts one of the operator's objects in a namespace's copy.
func (c *Client) ApplyGuardrail(ctx context.Context, namespace string, manifest workload.GuardrailObject, dryRun ...string) (*unstructured.Unstructured, error) {
	desired, err := c.Owner.Guardrail(manifest, namespace)
	if err != nil {
		return nil, err
	}
	return forceApply(ctx, c.Dynamic.Resource(GuardrailResources[manifest.Kind]).Namespace(namespace), desired, copies.GuardrailManager, dryRun...)
}

// DeleteGuardrail deletes an object of a guardrail's kind, if it still has that UID.
func (c *Client) DeleteGuardrail(ctx context.Context, namespace, kind, name string, uid types.UID) error {
	err := c.Dynamic.Resource(GuardrailResources[kind]).Namespace(namespace).Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(uid)))
	if kcp.IsMissing(err, name) {
		return nil
	}
	return err
}
