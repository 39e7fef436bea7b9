package retire

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/selection"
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

// findings is what kcp says of the namespaces that have copies on a target.
type findings struct {
	// target is empty if the SyncTarget is gone.
	target types.UID
	// verdicts has an entry for each namespace of a workspace that the target can see.
	verdicts map[copies.Origin]evidence.Verdict
	// doubts says why a verdict is Unknown.
	doubts []error
	// placements holds those that list the target. If their workspace gives it no
	// access, its copies are still wanted, and nothing says which.
	placements map[logicalcluster.Name][]*scheduling.Placement
}

// orphaned returns nothing for a namespace that is in doubt, or that a Placement accounts for.
// As in the syncer's count, one that keeps the target also accounts for what is retained there.
func (f findings) orphaned(origin copies.Origin) Reason {
	switch verdict, visible := f.verdicts[origin]; {
	case f.target == "":
		return targetGone
	case !visible && f.placements[origin.Workspace] == nil:
		return noAccess
	case verdict == evidence.Deleted:
		return namespaceGone
	case verdict == evidence.Unplaced && !placement.NewRoutes(f.placements[origin.Workspace]).Keeps(f.target):
		return notPlaced
	default:
		return ""
	}
}

// note takes in what was read of one namespace. A doubt about it says nothing of the others.
func (f *findings) note(origin copies.Origin, path logicalcluster.Path, verdict evidence.Verdict, err error) {
	switch {
	case err != nil:
		verdict = evidence.Unknown
		f.doubts = append(f.doubts, fmt.Errorf("reading the namespace %s of the workspace %s: %w", origin.Namespace, path, err))
	case verdict == evidence.Unknown:
		f.doubts = append(f.doubts, fmt.Errorf("in the workspace %s, kcp hides its namespace %s or a Placement, or its binding has just changed", path, origin.Namespace))
	}
	f.verdicts[origin] = verdict
}

// gatherEvidence reads what kcp says of the namespaces that have copies on a target's cluster.
func gatherEvidence(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget, origins []copies.Origin, paths *pathFinder) (findings, error) {
	export, err := w.GetExport(ctx, provider.TargetName(target.Name, target.UID))
	if err != nil {
		return findings{}, fmt.Errorf(`%w; "landfall join %s" creates it`, err, target.Name)
	}
	shards, err := shardsOf(ctx, w, export.Name)
	if err != nil {
		return findings{}, err
	}
	// The hub's export serves Placements itself, so kcp hides none there.
	// One that waits on an earlier target of this name has its volumes on this cluster.
	placements, err := placementsOf(ctx, w, func(p *scheduling.Placement) bool {
		return slices.ContainsFunc(p.Status.Targets, func(entry scheduling.TargetStatus) bool { return entry.Name == target.Name })
	})
	if err != nil {
		return findings{}, err
	}
	f := findings{target: target.UID, verdicts: map[copies.Origin]evidence.Verdict{}, placements: map[logicalcluster.Name][]*scheduling.Placement{}}
	visible := map[logicalcluster.Name]evidence.Workspace{}
	for _, shard := range shards {
		// After a 404 the shard's workspaces give no access.
		bindings, err := bindingsOn(ctx, shard)
		if client.IgnoreNotFound(err) != nil {
			return findings{}, fmt.Errorf("listing the bindings of %s: %w", export.Name, err)
		}
		for i := range bindings {
			workspace := evidence.Workspace{Client: shard, Binding: kcp.BindingFrom(&bindings[i]), Claims: export.Claims}
			if workspace.Shows(provider.Placements, provider.Namespaces) {
				visible[logicalcluster.From(&bindings[i])] = workspace
			}
		}
	}
	for _, p := range placements {
		name := logicalcluster.From(p)
		if _, seen := visible[name]; !seen && f.placements[name] == nil {
			w.Progress("Warning: the %s is on %s and gives it no access, so that workspace's namespaces are kept", p.describe(ctx), target.Name)
		}
		f.placements[name] = append(f.placements[name], p.Placement)
	}
	for _, origin := range origins {
		workspace, seen := visible[origin.Workspace]
		if !seen {
			if f.placements[origin.Workspace] == nil && listsTarget(ctx, w, origin.Workspace, target.UID) {
				// That shard's other workspaces would pass for ones that give no access.
				return findings{}, fmt.Errorf("the workspace %s is placed on %s, and kcp does not list its shard yet", paths.find(ctx, origin.Workspace), target.Name)
			}
			continue
		}
		verdict, err := workspace.Namespace(kcp.In(ctx, origin.Workspace), target.UID, origin.Namespace, f.placements[origin.Workspace] == nil)
		var path logicalcluster.Path
		if err != nil || verdict == evidence.Unknown {
			path = paths.find(ctx, origin.Workspace)
		}
		f.note(origin, path, verdict, err)
	}
	return f, nil
}

// listsTarget asks a workspace itself whether a Placement lists a target. kcp refuses
// alike for one that is gone and for an operator with no rights there, so only a yes counts.
func listsTarget(ctx context.Context, w *setup.Workspace, workspace logicalcluster.Name, target types.UID) bool {
	var list scheduling.PlacementList
	c, err := w.Workspace(workspace.Path())
	return err == nil && c.List(ctx, &list) == nil && slices.ContainsFunc(list.Items, func(p scheduling.Placement) bool {
		return selection.Lists(&p, target)
	})
}
