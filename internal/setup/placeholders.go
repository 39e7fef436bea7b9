package setup

import (
	"context"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// offerPlaceholders serves Pods and ReplicaSets as empty lists, unless they are synced.
// kstatus, and so Helm's --wait, lists them to judge a Deployment or a StatefulSet,
// and gives up if it cannot. No policy lets a tenant write them.
func (w *Workspace) offerPlaceholders(ctx context.Context, offer *kcp.Offer) error {
	shortNames := map[string][]string{"pods": {"po"}, "replicasets": {"rs"}}
	for _, kind := range provider.PlaceholderKinds() {
		if _, found := offer.Schema(kind.GroupResource()); found {
			continue
		}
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
					Description:            `These exist on the physical cluster only, so the list is always empty. "kubectl placement status" says why pods do not run.`,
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
