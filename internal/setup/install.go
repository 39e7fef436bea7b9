package setup

import (
	"context"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	hubRole = "landfall:hub"
	// bindRole allows binding the exports that a workspace has for tenants.
	bindRole = "landfall:bind"
	// bindLocationsRole allows binding a workspace's LocationsExport.
	bindLocationsRole = "landfall:bind-locations"
)

// Install makes this the provider workspace, or upgrades it, and returns the hub's
// kubeconfig. CheckInstall comes first.
func (w *Workspace) Install(ctx context.Context, locationWorkspaces []logicalcluster.Path, endpoint Admission) ([]byte, error) {
	operatorSchemas, err := w.ensureExports(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.ensureTenantRoles(ctx); err != nil {
		return nil, err
	}
	if err := w.bindOperatorExport(ctx, w.WorkspaceInfo, operatorSchemas); err != nil {
		return nil, err
	}
	if err := w.ensureListGuard(ctx); err != nil {
		return nil, err
	}
	if err := w.ensureDefaultLocation(ctx); err != nil {
		return nil, err
	}
	token, err := w.ensureHub(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.ensureAdmission(ctx, endpoint); err != nil {
		return nil, err
	}
	if err := w.upgradeTargets(ctx); err != nil {
		return nil, err
	}
	for _, path := range locationWorkspaces {
		if err := w.installLocationWorkspace(ctx, path, operatorSchemas); err != nil {
			return nil, err
		}
	}
	return w.kubeconfig("hub", token, "")
}

func (w *Workspace) ensureTenantRoles(ctx context.Context) error {
	if err := w.ensureBasePolicy(ctx); err != nil {
		return err
	}
	if err := w.ensureKindPolicies(ctx); err != nil {
		return err
	}
	return w.ensureRole(ctx, metav1.ObjectMeta{Name: bindRole}, bindRule(provider.PlacementExport, provider.WorkloadExport))
}

func (w *Workspace) ensureDefaultLocation(ctx context.Context) error {
	var locations scheduling.LocationList
	if err := w.List(ctx, &locations); err != nil {
		return fmt.Errorf("listing Locations: %w", err)
	}
	if len(locations.Items) > 0 {
		return nil
	}
	location := &scheduling.Location{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	return w.ensure(ctx, location, func() { location.Spec.Description = "Every SyncTarget." })
}

// ensureHub gives the hub its identity and rights, and returns its token.
func (w *Workspace) ensureHub(ctx context.Context) (string, error) {
	hub, err := w.ensureAccount(ctx, provider.HubNamespace, "hub", nil)
	if err != nil {
		return "", err
	}
	home := metav1.ObjectMeta{Namespace: provider.HubNamespace, Name: hubRole}
	if err := w.permit(ctx, home, hub.subject(), leaseRule(), volumeIndexRule(), admissionRule()); err != nil {
		return "", err
	}
	if err := w.permit(ctx, metav1.ObjectMeta{Name: hubRole}, hub.subject(), hubRules()...); err != nil {
		return "", err
	}
	return w.ensureToken(ctx, hub, provider.PlacementExport)
}

func (w *Workspace) installLocationWorkspace(ctx context.Context, path logicalcluster.Path, operatorSchemas []kcp.SchemaName) error {
	other, err := OpenOrCreate(ctx, w.Config(), path, w.Progress)
	if err != nil {
		return err
	}
	other.Progress = w.progressIn(path)
	if err := other.bindOperatorExport(ctx, w.WorkspaceInfo, operatorSchemas); err != nil {
		return err
	}
	if err := other.ensureRole(ctx, metav1.ObjectMeta{Name: bindLocationsRole}, bindRule(provider.LocationsExport)); err != nil {
		return err
	}
	return other.ensureExport(ctx, provider.LocationsExport, func(*kcp.Offer) error { return nil })
}
