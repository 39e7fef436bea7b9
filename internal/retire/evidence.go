package retire

import (
	"context"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/setup"
	"github.com/landfall-project/landfall/placement"
)

// Reason says why a namespace on the cluster is orphaned.
type Reason string

const (
	targetGone    Reason = "the SyncTarget is gone"
	noAccess      Reason = "the workspace gives the target no access"
	namespaceGone Reason = "the namespace is gone"
	notPlaced     Reason = "no Placement puts it on the target"
)

// evidence is all that a target's syncer can see in kcp.
type evidence struct {
	// target is empty if the SyncTarget is gone.
	target     types.UID
	workspaces map[logicalcluster.Name]workspaceEvidence
}

type workspaceEvidence struct {
	routes placement.Routes
	// labels has an entry for each namespace.
	labels map[string]map[string]string
}

// orphaned returns nothing for a namespace that belongs on the target.
func (e evidence) orphaned(origin copies.Origin) Reason {
	workspace, visible := e.workspaces[origin.Workspace]
	labels, exists := workspace.labels[origin.Namespace]
	switch {
	case e.target == "":
		return targetGone
	case !visible:
		return noAccess
	case !exists:
		return namespaceGone
	case !workspace.routes.Assign(e.target, labels).Placed():
		return notPlaced
	}
	return ""
}

// gatherEvidence reads through a target's own export.
func gatherEvidence(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget) (evidence, error) {
	export, err := w.GetExport(ctx, provider.TargetName(target.Name, target.UID))
	if err != nil {
		return evidence{}, fmt.Errorf(`%w; "landfall join %s" creates it`, err, target.Name)
	}
	shards, err := shardsOf(ctx, w, export)
	if err != nil {
		return evidence{}, err
	}
	e := evidence{target: target.UID, workspaces: map[logicalcluster.Name]workspaceEvidence{}}
	for _, shard := range shards {
		bindings, err := shard.Bindings().List(kcp.Everywhere(ctx), metav1.ListOptions{})
		if hasNoBinding(shard, err) {
			continue
		}
		if err != nil {
			return evidence{}, fmt.Errorf("listing the bindings of %s: %w", export.Name, err)
		}
		for i := range bindings.Items {
			binding := &bindings.Items[i]
			if !showsPlacements(kcp.BindingFrom(binding), export) {
				continue
			}
			workspace := logicalcluster.From(binding)
			if e.workspaces[workspace], err = readWorkspace(kcp.In(ctx, workspace), shard); err != nil {
				return evidence{}, fmt.Errorf("reading the workspace %s: %w", workspace, err)
			}
		}
	}
	return e, nil
}

// showsPlacements reports whether a binding lets the target see what is placed on it.
func showsPlacements(binding *kcp.Binding, export *kcp.Export) bool {
	for _, claim := range export.Claims {
		if (claim.GroupResource == provider.Placements || claim.GroupResource == provider.Namespaces) && !binding.Grants(claim) {
			return false
		}
	}
	return true
}

func readWorkspace(ctx context.Context, shard client.Reader) (workspaceEvidence, error) {
	var (
		placements scheduling.PlacementList
		namespaces corev1.NamespaceList
	)
	for _, list := range []client.ObjectList{&placements, &namespaces} {
		if err := shard.List(ctx, list); err != nil {
			return workspaceEvidence{}, err
		}
	}
	pointers := make([]*scheduling.Placement, len(placements.Items))
	for i := range placements.Items {
		pointers[i] = &placements.Items[i]
	}
	workspace := workspaceEvidence{routes: placement.NewRoutes(pointers), labels: map[string]map[string]string{}}
	for _, namespace := range namespaces.Items {
		workspace.labels[namespace.Name] = namespace.Labels
	}
	return workspace, nil
}
