package openapi

import (
	"cmp"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/provider"
)

// Definition describes one version of a namespaced kind.
type Definition = apiextensionsv1.CustomResourceDefinitionSpec

// Resource is one version of a resource, as a cluster's discovery lists it.
type Resource struct {
	// APIResource has its group and version set.
	metav1.APIResource
	HasStatus bool
	HasScale  bool
}

// GroupResource returns the resource's group and plural name.
func (r Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}
}

// Define returns the Definition of a resource. custom is its
// CustomResourceDefinition, or nil if it has none.
func (d *Document) Define(resource Resource, custom *apiextensionsv1.CustomResourceDefinition) (*Definition, error) {
	name, found := d.nameOf(schema.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind})
	if !found {
		return nil, fmt.Errorf("the cluster publishes no OpenAPI v3 schema for %s", resource.GroupResource())
	}
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name:         resource.Version,
		Served:       true,
		Storage:      true,
		Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: d.root(name)},
		Subresources: &apiextensionsv1.CustomResourceSubresources{},
	}
	if resource.HasStatus || custom != nil && canHaveStatus(version.Schema.OpenAPIV3Schema) {
		version.Subresources.Status = &apiextensionsv1.CustomResourceSubresourceStatus{}
	}
	if resource.HasScale {
		version.Subresources.Scale = &apiextensionsv1.CustomResourceSubresourceScale{
			SpecReplicasPath:   ".spec.replicas",
			StatusReplicasPath: ".status.replicas",
		}
	}
	names := apiextensionsv1.CustomResourceDefinitionNames{
		Plural:     resource.Name,
		Singular:   cmp.Or(resource.SingularName, strings.ToLower(resource.Kind)),
		Kind:       resource.Kind,
		ListKind:   resource.Kind + "List",
		ShortNames: union(resource.ShortNames, nil),
		Categories: union(resource.Categories, nil),
	}
	if custom != nil {
		adoptCustom(&version, custom)
	}
	definition := &Definition{
		Group:    resource.Group,
		Names:    names,
		Scope:    apiextensionsv1.NamespaceScoped,
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
	}
	adaptBuiltin(definition)
	return definition, nil
}

// adaptBuiltin gives a built-in kind what its Go types and their defaults do on a cluster.
func adaptBuiltin(definition *Definition) {
	if builtin.IsGroup(definition.Group) {
		addDefaults(definition)
		allowNulls(definition.Versions[0].Schema.OpenAPIV3Schema)
	}
}

// canHaveStatus reports whether a custom kind without the status subresource can
// have a status all the same. A workspace needs the subresource to show it.
func canHaveStatus(root *props) bool {
	_, declared := root.Properties["status"]
	return declared || root.XPreserveUnknownFields != nil
}

// adoptCustom takes what neither discovery nor OpenAPI tells. Kubernetes' own
// kinds need no columns: kcp prints them with Kubernetes' code.
func adoptCustom(version *apiextensionsv1.CustomResourceDefinitionVersion, custom *apiextensionsv1.CustomResourceDefinition) {
	for _, own := range custom.Spec.Versions {
		if own.Name != version.Name {
			continue
		}
		version.AdditionalPrinterColumns = own.AdditionalPrinterColumns
		if own.Subresources != nil {
			version.Subresources.Scale = own.Subresources.Scale
		}
	}
}

// KindOf returns what hub and syncers need to know of a Definition.
func KindOf(definition *Definition) provider.Kind {
	version := definition.Versions[0]
	return provider.Kind{
		Group:         definition.Group,
		Version:       version.Name,
		Resource:      definition.Names.Plural,
		Kind:          definition.Names.Kind,
		HasStatus:     version.Subresources.Status != nil,
		HasConditions: version.Schema.OpenAPIV3Schema.Properties["status"].Properties["conditions"].Type == typeArray,
	}
}
