package retire

import (
	"context"
	"errors"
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
	// withheld holds the workspaces that are placed on the target and give it no
	// access. Their copies are still wanted, and nothing says which.
	withheld map[logicalcluster.Name]bool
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
	case e.withheld[origin.Workspace]:
		return ""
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
			binding, workspace := kcp.BindingFrom(&bindings.Items[i]), logicalcluster.From(&bindings.Items[i])
			if !showsPlacements(binding, export) {
				continue
			}
			if e.workspaces[workspace], err = readWorkspace(kcp.In(ctx, workspace), shard, binding); err != nil {
				return evidence{}, fmt.Errorf("reading the workspace %s: %w", workspace, err)
			}
		}
	}
	e.withheld, err = findWithheld(ctx, w, target, e.workspaces)
	return e, err
}

// findWithheld asks the hub's export, which shows Placements whatever has become of the target's binding.
func findWithheld(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget, visible map[logicalcluster.Name]workspaceEvidence) (map[logicalcluster.Name]bool, error) {
	export, err := w.GetExport(ctx, provider.PlacementExport)
	if err != nil {
		return nil, err
	}
	placements, err := placementsOn(ctx, w, export, target)
	if err != nil {
		return nil, err
	}
	withheld := map[logicalcluster.Name]bool{}
	for _, p := range placements {
		workspace := logicalcluster.From(p)
		if _, seen := visible[workspace]; !seen && !withheld[workspace] {
			withheld[workspace] = true
			w.Progress("Warning: the %s is on %s and gives it no access, so that workspace's namespaces are kept", p.describe(ctx), target.Name)
		}
	}
	return withheld, nil
}

// showsPlacements reports whether a binding lets the target see what is placed on it.
func showsPlacements(binding *kcp.Binding, export *kcp.Export) bool {
	for _, claim := range export.Claims {
		if (claim.GroupResource == provider.Placements || claim.GroupResource == provider.Namespaces) && !binding.Grants(claim) {
			return false
		}
	}
	return binding.Sealed && !binding.Deleting
}

func readWorkspace(ctx context.Context, shard *kcp.Client, binding *kcp.Binding) (workspaceEvidence, error) {
	var (
		placements scheduling.PlacementList
		namespaces corev1.NamespaceList
	)
	for _, list := range []client.ObjectList{&placements, &namespaces} {
		if err := shard.List(ctx, list); err != nil {
			return workspaceEvidence{}, err
		}
	}
	// A claim that was rejected meanwhile makes a list look complete and empty.
	if now, err := shard.GetBinding(ctx, binding.Name); err != nil {
		return workspaceEvidence{}, err
	} else if now.UID != binding.UID || now.Generation != binding.Generation {
		return workspaceEvidence{}, errors.New("its binding has just changed: run this again")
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
