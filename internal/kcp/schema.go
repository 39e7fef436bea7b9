package kcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/landfall-project/landfall/internal/digest"
)

// coreGroup stands for the empty group in a SchemaName.
const coreGroup = "core"

// SchemaName is the name of an APIResourceSchema: a revision, a resource and a group.
type SchemaName string

// GroupResource returns the resource that the schema describes.
func (n SchemaName) GroupResource() schema.GroupResource {
	_, rest, _ := strings.Cut(string(n), ".")
	resource := schema.ParseGroupResource(rest)
	if resource.Group == coreGroup {
		resource.Group = ""
	}
	return resource
}

func (c *Client) schemas() dynamic.ResourceInterface {
	return c.Dynamic.Resource(apisv1alpha1.SchemeGroupVersion.WithResource("apiresourceschemas"))
}

// EnsureSchema stores a definition as an APIResourceSchema. Those are immutable,
// so the name holds a hash of the content.
func (c *Client) EnsureSchema(ctx context.Context, definition *apiextensionsv1.CustomResourceDefinitionSpec) (SchemaName, error) {
	resource := definition.Names.Plural + "." + cmp.Or(definition.Group, coreGroup)
	content, err := json.Marshal(definition)
	if err != nil {
		return "", fmt.Errorf("encoding the schema of %s: %w", resource, err)
	}
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: resource}, Spec: *definition}
	stored, err := apisv1alpha1.CRDToAPIResourceSchema(crd, "v"+digest.Of(12, string(content)))
	if err != nil {
		return "", fmt.Errorf("converting the schema of %s: %w", resource, err)
	}
	if apihelpers.IsProtectedCommunityGroup(definition.Group) {
		stored.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, imported from a cluster"}
	}
	_, err = c.schemas().Get(ctx, stored.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = create(ctx, c.schemas(), apisv1alpha1.SchemeGroupVersion.WithKind("APIResourceSchema"), stored)
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return "", fmt.Errorf("storing the schema of %s: %w", resource, err)
	}
	return SchemaName(stored.Name), nil
}

// GetSchema reads back what EnsureSchema stored.
func (c *Client) GetSchema(ctx context.Context, name SchemaName) (*apiextensionsv1.CustomResourceDefinitionSpec, error) {
	object, err := c.schemas().Get(ctx, string(name), metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the APIResourceSchema %s: %w", name, err)
	}
	stored := decode[apisv1alpha1.APIResourceSchema](object).Spec
	definition := &apiextensionsv1.CustomResourceDefinitionSpec{Group: stored.Group, Names: stored.Names, Scope: stored.Scope}
	for _, version := range stored.Versions {
		root, err := version.GetSchema()
		if err != nil {
			return nil, fmt.Errorf("reading the APIResourceSchema %s: %w", name, err)
		}
		definition.Versions = append(definition.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name:                     version.Name,
			Served:                   version.Served,
			Storage:                  version.Storage,
			Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root},
			Subresources:             &version.Subresources,
			AdditionalPrinterColumns: version.AdditionalPrinterColumns,
		})
	}
	return definition, nil
}
