package setup

import (
	"context"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// offerMirroredKinds serves Pods and ReplicaSets even if no target mirrors them: kstatus, and so
// Helm's --wait, lists them to judge a workload, and gives up if it cannot. No policy lets a
// tenant write them. So they are not in the category "all", or "kubectl delete all" would fail.
// They have no status subresource, which would take a second write for each.
func (w *Workspace) offerMirroredKinds(ctx context.Context, offer *kcp.Offer, imported []provider.Kind) error {
	shortNames := map[string][]string{"pods": {"po"}, "replicasets": {"rs"}}
	for _, kind := range provider.MirroredKinds(imported) {
		name, err := w.EnsureSchema(ctx, &apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Plural: kind.Resource, Singular: strings.ToLower(kind.Kind), Kind: kind.Kind, ListKind: kind.Kind + "List",
				ShortNames: shortNames[kind.Resource], Categories: []string{provider.PlaceholderCategory},
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type:                   "object",
					Description:            `A read-only mirror of an object on the physical cluster. See "kubectl placement logs" and "kubectl placement restart".`,
					XPreserveUnknownFields: new(true),
				}},
			}},
		})
		if err != nil {
			return err
		}
		offer.SetSchema(name)
	}
	return nil
}
