package kcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// PolicyPrefix starts the names by which a maximal permission policy knows users and groups.
const PolicyPrefix = apisv1alpha1.MaximalPermissionPolicyRBACUserGroupPrefix

// Offer is what Landfall writes of an APIExport.
type Offer struct {
	Annotations map[string]string
	Owners      []metav1.OwnerReference
	Schemas     []SchemaName
	Claims      []Claim
	// Policy limits every consumer to what the export's workspace grants it under PolicyPrefix.
	Policy bool
}

// SetSchema adds a schema, in place of any other of the same resource.
func (o *Offer) SetSchema(name SchemaName) {
	if i := o.indexOf(name.GroupResource()); i >= 0 {
		o.Schemas[i] = name
		return
	}
	o.Schemas = append(o.Schemas, name)
}

// Schema returns the schema of a resource, if there is one.
func (o *Offer) Schema(resource schema.GroupResource) (SchemaName, bool) {
	if i := o.indexOf(resource); i >= 0 {
		return o.Schemas[i], true
	}
	return "", false
}

func (o *Offer) indexOf(resource schema.GroupResource) int {
	return slices.IndexFunc(o.Schemas, func(name SchemaName) bool { return name.GroupResource() == resource })
}

// EnsureExport creates or changes an APIExport in one write, or in none if change
// leaves it as it is. It fails with a conflict if someone else wrote meanwhile.
func (c *Client) EnsureExport(ctx context.Context, name string, change func(*Offer) error) (controllerutil.OperationResult, error) {
	const none = controllerutil.OperationResultNone
	object, err := c.Exports().Get(ctx, name, metav1.GetOptions{})
	missing := apierrors.IsNotFound(err)
	if missing {
		object = &unstructured.Unstructured{}
		object.SetName(name)
	} else if err != nil {
		return none, fmt.Errorf("reading the APIExport %s: %w", name, err)
	}

	offer := offerFrom(object)
	before := c.encodeOffer(object, offer)
	if err := change(offer); err != nil {
		return none, err
	}
	after := c.encodeOffer(object, offer)

	result := none
	switch {
	case missing:
		result = controllerutil.OperationResultCreated
		if err = object.UnmarshalJSON(after); err == nil {
			_, err = c.Exports().Create(ctx, object, metav1.CreateOptions{})
		}
	case !bytes.Equal(before, after):
		result = controllerutil.OperationResultUpdated
		_, err = c.Exports().Patch(ctx, name, types.MergePatchType, after, metav1.PatchOptions{})
	}
	if err != nil {
		return none, fmt.Errorf("writing the APIExport %s: %w", name, err)
	}
	return result, nil
}

func offerFrom(object *unstructured.Unstructured) *Offer {
	wire := decode[struct {
		Spec struct {
			Latest    []SchemaName                          `json:"latestResourceSchemas"`
			Resources []apisv1alpha2.ResourceSchema         `json:"resources"`
			Policy    *apisv1alpha2.MaximalPermissionPolicy `json:"maximalPermissionPolicy"`
		} `json:"spec"`
	}](object)
	offer := &Offer{
		Annotations: object.GetAnnotations(),
		Owners:      object.GetOwnerReferences(),
		Schemas:     wire.Spec.Latest,
		Claims:      ExportFrom(object).Claims,
		Policy:      wire.Spec.Policy != nil,
	}
	if offer.Annotations == nil {
		offer.Annotations = map[string]string{}
	}
	for _, resource := range wire.Spec.Resources {
		offer.Schemas = append(offer.Schemas, SchemaName(resource.Schema))
	}
	return offer
}

// encodeOffer returns a new APIExport, which is also a merge patch of the old one.
//
//nolint:errchkjson // Exports hold only strings and booleans.
func (c *Client) encodeOffer(old metav1.Object, offer *Offer) []byte {
	kind := metav1.TypeMeta{APIVersion: c.Features.apis().String(), Kind: "APIExport"}
	metadata := metav1.ObjectMeta{
		Name:            old.GetName(),
		ResourceVersion: old.GetResourceVersion(),
		Annotations:     offer.Annotations,
		OwnerReferences: offer.Owners,
	}
	if c.Features.V1alpha2 {
		encoded, _ := json.Marshal(apisv1alpha2.APIExport{TypeMeta: kind, ObjectMeta: metadata, Spec: offer.v1alpha2()})
		return encoded
	}
	encoded, _ := json.Marshal(apisv1alpha1.APIExport{TypeMeta: kind, ObjectMeta: metadata, Spec: offer.v1alpha1()})
	return encoded
}

func (o *Offer) v1alpha1() (spec apisv1alpha1.APIExportSpec) {
	for _, name := range o.Schemas {
		spec.LatestResourceSchemas = append(spec.LatestResourceSchemas, string(name))
	}
	for _, claim := range o.Claims {
		spec.PermissionClaims = append(spec.PermissionClaims, claim.v1alpha1())
	}
	if o.Policy {
		spec.MaximalPermissionPolicy = &apisv1alpha1.MaximalPermissionPolicy{Local: &apisv1alpha1.LocalAPIExportPolicy{}}
	}
	return spec
}

func (o *Offer) v1alpha2() (spec apisv1alpha2.APIExportSpec) {
	for _, name := range o.Schemas {
		resource := name.GroupResource()
		spec.Resources = append(spec.Resources, apisv1alpha2.ResourceSchema{
			Name:    resource.Resource,
			Group:   resource.Group,
			Schema:  string(name),
			Storage: apisv1alpha2.ResourceSchemaStorage{CRD: &apisv1alpha2.ResourceSchemaStorageCRD{}},
		})
	}
	for _, claim := range o.Claims {
		spec.PermissionClaims = append(spec.PermissionClaims, claim.v1alpha2())
	}
	if o.Policy {
		spec.MaximalPermissionPolicy = &apisv1alpha2.MaximalPermissionPolicy{Local: &apisv1alpha2.LocalAPIExportPolicy{}}
	}
	return spec
}

// create stores a typed object through a dynamic client.
func create[T any](ctx context.Context, resource dynamic.ResourceInterface, kind schema.GroupVersionKind, typed *T) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return err
	}
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(kind)
	_, err = resource.Create(ctx, object, metav1.CreateOptions{})
	return err
}
