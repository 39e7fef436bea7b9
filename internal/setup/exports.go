package setup

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/config"
	requests "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

var locations = scheduling.GroupVersion.WithResource("locations").GroupResource()

// ensureExports makes the three exports, and returns the schemas of the operators'.
func (w *Workspace) ensureExports(ctx context.Context) ([]kcp.SchemaName, error) {
	tenantResources := []schema.GroupResource{provider.Placements, provider.SyncRecords, provider.ClusterSyncRecords}
	for _, kind := range requests.AllKinds() {
		tenantResources = append(tenantResources, kind.Resource())
	}
	forTenants, err := w.ensureOwnSchemas(ctx, tenantResources...)
	if err != nil {
		return nil, err
	}
	forOperators, err := w.ensureOwnSchemas(ctx, locations, syncTargets)
	if err != nil {
		return nil, err
	}
	for _, want := range []struct {
		name string
		kcp.Offer
	}{
		{provider.PlacementExport, kcp.Offer{Schemas: forTenants, Claims: provider.HubClaims(), Policy: true}},
		{provider.WorkloadExport, kcp.Offer{Policy: true}},
		{provider.OperatorExport, kcp.Offer{Schemas: forOperators}},
	} {
		if err := w.ensureExport(ctx, want.name, func(offer *kcp.Offer) error {
			for _, name := range want.Schemas {
				offer.SetSchema(name)
			}
			// Only a tenant can change its own binding's verbs.
			offer.Claims, offer.Policy = kcp.KeepAnyVerb(want.Claims, offer.Claims), want.Policy
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return forOperators, nil
}

// ensureOwnSchemas stores this release's schemas of some of Landfall's resources.
func (w *Workspace) ensureOwnSchemas(ctx context.Context, resources ...schema.GroupResource) ([]kcp.SchemaName, error) {
	names := make([]kcp.SchemaName, len(resources))
	for i, resource := range resources {
		var crd apiextensionsv1.CustomResourceDefinition
		content, err := fs.ReadFile(config.CRDs, "crds/"+resource.Group+"_"+resource.Resource+".yaml")
		if err == nil {
			err = yaml.UnmarshalStrict(content, &crd)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the embedded schema of %s: %w", resource, err)
		}
		if names[i], err = w.EnsureSchema(ctx, &crd.Spec); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// bindOperatorExport returns once this workspace serves Locations and SyncTargets in these schemas.
func (w *Workspace) bindOperatorExport(ctx context.Context, home kcp.WorkspaceInfo, schemas []kcp.SchemaName) error {
	const name = provider.OperatorExport
	return await(ctx, "the APIBinding "+name+" in "+w.Path.String(), func() error {
		binding, err := w.GetBinding(ctx, name)
		if apierrors.IsNotFound(err) {
			// kcp refuses this until its caches have seen the export.
			if err := w.Bind(ctx, home.Path, name, nil); err != nil {
				return err
			}
			w.Progress("APIBinding %s created", name)
			binding, err = w.GetBinding(ctx, name)
		}
		if err != nil {
			return err
		}
		if !binding.Bound || slices.ContainsFunc(schemas, func(s kcp.SchemaName) bool { return !slices.Contains(binding.Schemas, s) }) {
			return fmt.Errorf("it does not serve the current schemas: %s", binding.Problem)
		}
		if err := w.List(ctx, &scheduling.LocationList{}); err != nil {
			return err
		}
		return w.List(ctx, &workload.SyncTargetList{})
	})
}
