package harness

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// UnlistableDepth is one at which kcp stores an object, and cannot put it in a list.
const UnlistableDepth = 9999

var nestKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Nest"}

// Nest names an object, in the namespace default, of a custom kind that takes any spec.
func Nest(name string) Object { return Object{nestKind, "default", name} }

// DefineNests adds that kind to the cluster, and returns the name of its resource.
func (c *Cluster) DefineNests() (resource string) {
	c.T.Helper()
	c.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nests.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Nest, plural: nests}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: &any {type: object, x-kubernetes-preserve-unknown-fields: true}, status: *any}}}`)
	Eventually(c.T, "the cluster to describe nests", func(ctx context.Context) error {
		return c.Servers.Client.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis", nestKind.GroupVersion().String()).Do(ctx).Error()
	})
	return "nests.example.com"
}

// CreateNest creates a Nest that is so many levels deep, of which it and its spec are two.
func (u *User) CreateNest(ctx context.Context, object Object, depth int) error {
	levels := []any{}
	for range depth - 3 {
		levels = []any{levels}
	}
	nest := object.empty()
	nest.Object["spec"] = map[string]any{"levels": levels}
	return u.Client.Create(ctx, nest)
}
