package retire

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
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

// orphaned returns nothing for a namespace that a Placement accounts for. As in the
// syncer's count, one that keeps the target also accounts for what is retained there.
func (e evidence) orphaned(origin copies.Origin) Reason {
	workspace, visible := e.workspaces[origin.Workspace]
	_, exists := workspace.labels[origin.Namespace]
	switch {
	case e.target == "":
		return targetGone
	case e.withheld[origin.Workspace]:
		return ""
	case !visible:
		return noAccess
	case !exists:
		return namespaceGone
	case !workspace.routes.Keeps(e.target):
		return notPlaced
	}
	return ""
}

// gatherEvidence reads what kcp says of the namespaces that have copies on a target's cluster.
func gatherEvidence(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget, origins []copies.Origin) (evidence, error) {
	export, err := w.GetExport(ctx, provider.TargetName(target.Name, target.UID))
	if err != nil {
		return evidence{}, fmt.Errorf(`%w; "landfall join %s" creates it`, err, target.Name)
	}
	shards, err := shardsOf(ctx, w, export)
	if err != nil {
		return evidence{}, err
	}
	// The hub's export serves Placements itself, so kcp hides none there.
	hubExport, err := w.GetExport(ctx, provider.PlacementExport)
	if err != nil {
		return evidence{}, err
	}
	placements, err := placementsOn(ctx, w, hubExport, target)
	if err != nil {
		return evidence{}, err
	}
	placed, copied := map[logicalcluster.Name][]*scheduling.Placement{}, map[logicalcluster.Name][]string{}
	for _, p := range placements {
		placed[logicalcluster.From(p)] = append(placed[logicalcluster.From(p)], p.Placement)
	}
	for _, origin := range origins {
		copied[origin.Workspace] = append(copied[origin.Workspace], origin.Namespace)
	}

	e := evidence{target: target.UID, workspaces: map[logicalcluster.Name]workspaceEvidence{}, withheld: map[logicalcluster.Name]bool{}}
	for _, shard := range shards {
		// After a 404 the shard's workspaces count as withheld, if they are placed on the target.
		bindings, err := bindingsOn(ctx, shard)
		if client.IgnoreNotFound(err) != nil {
			return evidence{}, fmt.Errorf("listing the bindings of %s: %w", export.Name, err)
		}
		for i := range bindings {
			binding, workspace := kcp.BindingFrom(&bindings[i]), logicalcluster.From(&bindings[i])
			if !showsPlacements(binding, export) {
				continue
			}
			labels, err := readNamespaces(kcp.In(ctx, workspace), shard, binding, copied[workspace])
			if err != nil {
				return evidence{}, fmt.Errorf("reading the workspace %s: %w", workspace, err)
			}
			e.workspaces[workspace] = workspaceEvidence{routes: placement.NewRoutes(placed[workspace]), labels: labels}
		}
	}
	for _, p := range placements {
		workspace := logicalcluster.From(p)
		if _, seen := e.workspaces[workspace]; !seen && !e.withheld[workspace] {
			e.withheld[workspace] = true
			w.Progress("Warning: the %s is on %s and gives it no access, so that workspace's namespaces are kept", p.describe(ctx), target.Name)
		}
	}
	for workspace := range copied {
		if _, seen := e.workspaces[workspace]; !seen && !e.withheld[workspace] && listsTarget(ctx, w, workspace, target.UID) {
			return evidence{}, fmt.Errorf("the workspace %s is placed on %s, and kcp does not list its shard yet", workspace, target.Name)
		}
	}
	return e, nil
}

// listsTarget asks a workspace itself whether a Placement lists a target. kcp refuses
// alike for one that is gone and for an operator with no rights there, so only a yes counts.
func listsTarget(ctx context.Context, w *setup.Workspace, workspace logicalcluster.Name, target types.UID) bool {
	var list scheduling.PlacementList
	c, err := w.Workspace(workspace.Path())
	return err == nil && c.List(ctx, &list) == nil && slices.ContainsFunc(list.Items, func(p scheduling.Placement) bool {
		return slices.ContainsFunc(p.Status.Targets, func(entry scheduling.TargetStatus) bool { return entry.UID == target })
	})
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

// readNamespaces returns the labels of a workspace's namespaces. It fails if one of
// those with a copy is not listed and not deleted either.
func readNamespaces(ctx context.Context, shard *kcp.Client, binding *kcp.Binding, copied []string) (map[string]map[string]string, error) {
	var namespaces corev1.NamespaceList
	if err := shard.ListServed(ctx, &namespaces); err != nil {
		return nil, err
	}
	// A claim that was rejected meanwhile makes a list look complete and empty.
	if now, err := shard.GetBindingAsEvidence(ctx, binding.Name); err != nil {
		return nil, err
	} else if now.UID != binding.UID || now.Generation != binding.Generation {
		return nil, errors.New("its binding has just changed: run this again")
	}
	labels := map[string]map[string]string{}
	for _, namespace := range namespaces.Items {
		labels[namespace.Name] = namespace.Labels
	}
	for _, name := range copied {
		if _, listed := labels[name]; listed {
			continue
		}
		if deleted, err := shard.NamespaceIsDeleted(ctx, name); err != nil {
			return nil, err
		} else if !deleted {
			return nil, fmt.Errorf("kcp hides its namespace %s, which is not deleted: run this again later", name)
		}
	}
	return labels, nil
}
