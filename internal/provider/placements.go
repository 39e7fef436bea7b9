package provider

import (
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/selection"
)

// DigestOfPlacements identifies those of a workspace's Placements that list a target.
// The hub sees them all, and puts this on the target's binding. A syncer sees them
// through a claim, and can tell by it that kcp hides none.
func DigestOfPlacements(placements []*scheduling.Placement, target types.UID) string {
	var names []string
	for _, p := range placements {
		if selection.Lists(p, target) {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return digest.Of(13, names...)
}

// BindsPlacements reports whether a binding makes its workspace a tenant of the provider workspace home.
func BindsPlacements(binding *kcp.Binding, home logicalcluster.Name) bool {
	return binding.ExportName == PlacementExport && binding.ExportCluster == home && binding.Bound
}
