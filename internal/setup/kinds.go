package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

func (w *Workspace) importedKinds(ctx context.Context) ([]provider.Kind, error) {
	export, err := w.GetExport(ctx, provider.WorkloadExport)
	if err != nil {
		return nil, err
	}
	return provider.ImportedKinds(export.Annotations)
}

func setKinds(offer *kcp.Offer, kinds []provider.Kind) error {
	if len(kinds) == 0 {
		return nil
	}
	slices.SortFunc(kinds, func(a, b provider.Kind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	encoded, err := json.Marshal(kinds)
	offer.Annotations[provider.KindsAnnotation] = string(encoded)
	return err
}

func isKind(resource schema.GroupResource) func(provider.Kind) bool {
	return func(kind provider.Kind) bool { return kind.GroupResource() == resource }
}

// importKinds adds a cluster's schemas of some resources to the workload export.
// Schemas and the list of kinds change in one write, and neither ever shrinks.
func (w *Workspace) importKinds(ctx context.Context, cluster *openapi.Server, resources []schema.GroupResource) error {
	var warnings []string
	err := w.ensureExport(ctx, provider.WorkloadExport, func(offer *kcp.Offer) error {
		warnings = nil
		kinds, err := provider.ImportedKinds(offer.Annotations)
		if err != nil {
			return err
		}
		var imports []kindImport
		for _, resource := range resources {
			if slices.ContainsFunc(provider.NativeKinds(), isKind(resource)) {
				continue
			}
			var known provider.Kind
			if i := slices.IndexFunc(kinds, isKind(resource)); i >= 0 {
				known = kinds[i]
			}
			// kcp cannot convert stored objects, so the first version imported stays.
			served, found := cluster.Catalog.Get(resource, known.Version)
			if !found {
				warnings = append(warnings, fmt.Sprintf("the cluster does not serve %s in version %s; until it does, such objects fail there", resource, known.Version))
				continue
			}
			next, err := w.defineKind(ctx, offer, cluster, served)
			if err != nil {
				return err
			}
			next.kind.Revised = next.kind.Revised || known.Revised
			imports = append(imports, next)
		}
		// No schema is stored until every kind has proved fit.
		for _, next := range imports {
			resource := next.kind.GroupResource()
			if _, known := offer.Schema(resource); !known {
				w.Progress("Importing %s, version %s", resource, next.kind.Version)
			}
			name, err := w.EnsureSchema(ctx, next.definition)
			if err != nil {
				return err
			}
			offer.SetSchema(name)
			kinds = append(slices.DeleteFunc(kinds, isKind(resource)), next.kind)
		}
		if err := w.offerMirroredKinds(ctx, offer, kinds); err != nil {
			return err
		}
		return setKinds(offer, kinds)
	})
	for _, warning := range warnings {
		w.Progress("Warning: %s", warning)
	}
	return err
}

// kindImport is a kind as the workload export is to have it.
type kindImport struct {
	kind       provider.Kind
	definition *apiextensionsv1.CustomResourceDefinitionSpec
}

func (w *Workspace) defineKind(ctx context.Context, offer *kcp.Offer, cluster *openapi.Server, resource openapi.Resource) (kindImport, error) {
	definition, err := cluster.Define(ctx, resource)
	if err != nil {
		return kindImport{}, err
	}
	earlier, revised := offer.Schema(resource.GroupResource())
	if revised {
		exported, err := w.GetSchema(ctx, earlier)
		if err != nil {
			return kindImport{}, err
		}
		if exported.Names.Kind != resource.Kind {
			return kindImport{}, fmt.Errorf("%s is the kind %s on this cluster and %s on another: drop it from --resources",
				resource.GroupResource(), resource.Kind, exported.Names.Kind)
		}
		if !slices.Contains(exported.Names.Categories, provider.PlaceholderCategory) {
			definition = openapi.Merge(exported, definition)
			revised = openapi.Widens(exported, definition)
		}
	}
	kind := openapi.KindOf(definition)
	kind.Revised = revised
	return kindImport{kind, definition}, nil
}
