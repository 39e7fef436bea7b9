package hub

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// providerWorkspace is where the exports, the SyncTargets and their departures are.
type providerWorkspace struct {
	client *kcp.Client
	name   logicalcluster.Name
	path   logicalcluster.Path
}

func (w *providerWorkspace) isAt(path logicalcluster.Path) bool {
	return path == w.path || path == w.name.Path()
}

// exports reports whether a binding is of one of this workspace's exports.
func (w *providerWorkspace) exports(binding *kcp.Binding) bool {
	return binding.ExportCluster == w.name || w.isAt(binding.ExportPath)
}

// bindingOf returns the binding of one of this workspace's exports, under whatever name. Of several, one that is bound counts.
func (w *providerWorkspace) bindingOf(export string, bindings map[string]*kcp.Binding) *kcp.Binding {
	var found *kcp.Binding
	for _, binding := range bindings {
		if binding.ExportName == export && w.exports(binding) && (found == nil || binding.Bound) {
			found = binding
		}
	}
	return found
}

// createDeparture tells a target that a workspace has left it. It is told even if it
// seems to have removed everything: a copy can exist whose record never did.
func (w *providerWorkspace) createDeparture(ctx context.Context, t *target, view workspaceView) error {
	departure := provider.Departure{Workspace: view.name, WorkspaceDeleted: view.deleted}.ConfigMap(t.access)
	err := w.client.Create(ctx, departure.DeepCopy())
	if view.deleted && apierrors.IsAlreadyExists(err) {
		err = w.client.Update(ctx, departure)
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating a departure for %s: %v", t.Name, err) //nolint:errorlint // Callers must not take a 404 here for success.
	}
	return nil
}

// deleteDeparture withdraws a departure before the workspace returns to the target.
func (w *providerWorkspace) deleteDeparture(ctx context.Context, t *target, workspace logicalcluster.Name) error {
	if err := w.client.Delete(ctx, provider.Departure{Workspace: workspace}.ConfigMap(t.access)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting a departure for %s: %w", t.Name, err)
	}
	return nil
}

// hasDepartures reports whether a target's syncer has yet to act on some departure.
func (w *providerWorkspace) hasDepartures(ctx context.Context, t *target) (bool, error) {
	var list corev1.ConfigMapList
	if err := w.client.List(ctx, &list, client.InNamespace(t.access)); err != nil {
		return false, fmt.Errorf("listing the target's departures: %w", err)
	}
	return slices.ContainsFunc(list.Items, func(configMap corev1.ConfigMap) bool {
		_, isDeparture := provider.DepartureFrom(&configMap)
		return isDeparture
	}), nil
}
