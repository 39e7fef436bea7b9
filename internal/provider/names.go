// Package provider holds what install, join, the hub and syncers agree on about
// the provider workspace. Everything here is stored in kcp, so it cannot change.
package provider

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/digest"
)

// DefaultPath is where the provider workspace is unless the operator says otherwise.
const DefaultPath = "root:landfall"

// The APIExports of the provider workspace.
const (
	// PlacementExport serves Placements and records to tenants, and has the hub's claims.
	PlacementExport = "landfall-placements"
	// WorkloadExport serves the workload kinds to tenants.
	WorkloadExport = "landfall-workloads"
	// OperatorExport serves Locations and SyncTargets to operators.
	OperatorExport = "landfall-operator"
)

// LocationsExport is the empty APIExport of each further workspace with
// Locations. By binding it, a tenant proves that it may use them.
const LocationsExport = "landfall-locations"

// HubNamespace holds the hub's ServiceAccount and Lease.
const HubNamespace = "landfall-system"

// HubName is the hub's user agent, and the name of its Lease.
const HubName = "landfall-hub"

// TargetPrefix starts every name that TargetName returns.
const TargetPrefix = "landfall-target-"

// TargetName is the name of a SyncTarget's claims-only APIExport, of that
// export's binding in each workspace, and of the namespace that holds the
// syncer's ServiceAccount, Lease and departures. It depends on the UID, so a
// target made again inherits no access.
func TargetName(name string, uid types.UID) string {
	const longest = 36
	name = strings.ReplaceAll(name[:min(len(name), longest)], ".", "-")
	return TargetPrefix + name + "-" + digest.Of(8, string(uid))
}
