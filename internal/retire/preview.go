package retire

import (
	"context"
	"fmt"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/selection"
	"github.com/landfall-project/landfall/internal/setup"
	"github.com/landfall-project/landfall/placement"
)

// Move is a Placement that Leave would move.
type Move struct {
	// Placement names it and its workspace.
	Placement string
	// Held lists its namespaces whose volumes would block the move.
	Held []string
	// Stranded is true if its Locations have no other open target. Locations outside
	// the provider workspace are not read, and strand nothing.
	Stranded bool
}

// PreviewLeave changes nothing.
func PreviewLeave(ctx context.Context, w *setup.Workspace, target *workload.SyncTarget) ([]Move, error) {
	placements, err := placementsOn(ctx, w, target)
	if err != nil {
		return nil, err
	}
	elsewhere, err := findOpenLocations(ctx, w, target.UID)
	if err != nil {
		return nil, err
	}
	moves := make([]Move, len(placements))
	for i, p := range placements {
		moves[i].Placement = p.describe(ctx)
		contents, err := readContents(ctx, p, target.UID, placements)
		if err != nil {
			return nil, fmt.Errorf("looking for the volumes of the %s: %w", moves[i].Placement, err)
		}
		moves[i].Held = contents.heldNamespaces(p.Name, target.UID)
		ownLocations := slices.Contains([]string{"", w.Path.String(), w.Cluster.String()}, p.Spec.LocationWorkspace)
		moves[i].Stranded = ownLocations && p.DeletionTimestamp == nil && !elsewhere.selectedBy(&p.Spec)
	}
	return moves, nil
}

// workspaceContents is a workspace's namespaces, and its Placements and records on one target.
type workspaceContents struct {
	placements []*scheduling.Placement
	namespaces corev1.NamespaceList
	records    []*records.Record
}

func readContents(ctx context.Context, p tenantPlacement, target types.UID, onTarget []tenantPlacement) (*workspaceContents, error) {
	c := &workspaceContents{}
	for _, other := range onTarget {
		if logicalcluster.From(other) == logicalcluster.From(p) {
			c.placements = append(c.placements, other.Placement)
		}
	}
	for _, list := range []client.ObjectList{&workload.ClusterSyncRecordList{}, &workload.SyncRecordList{}} {
		if err := p.shard.ListServed(p.in(ctx), list, client.MatchingLabels{workload.TargetUIDLabel: string(target)}); err != nil {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if record := records.From(item.(client.Object)); record != nil {
				c.records = append(c.records, record)
			}
		}
	}
	return c, p.shard.ListServed(p.in(ctx), &c.namespaces)
}

// heldNamespaces returns the namespaces whose volumes would hold a Placement on the target, in order.
func (c *workspaceContents) heldNamespaces(name string, target types.UID) []string {
	hasVolumes, former := map[string]bool{}, map[string][]string{}
	for _, record := range c.records {
		namespace := record.Object.Namespace
		if namespace == "" {
			namespace, former[record.Object.Name] = record.Object.Name, record.Status.Placements
		}
		hasVolumes[namespace] = hasVolumes[namespace] || progress.HasVolumes(record.Object.Group, record.Object.Kind, &record.Status)
	}
	var held []string
	routes := placement.NewRoutes(c.placements)
	for _, ns := range c.namespaces.Items {
		if hasVolumes[ns.Name] && ns.DeletionTimestamp == nil && !placement.IsTrue(ns.Annotations[workload.ReleaseVolumesAnnotation]) &&
			selection.ReportsOn(name, target, routes.Assign(target, ns.Labels).Placements, former[ns.Name], c.placements) {
			held = append(held, ns.Name)
		}
	}
	slices.Sort(held)
	return held
}
