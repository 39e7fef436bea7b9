package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/requests"
	"github.com/landfall-project/landfall/placement"
)

const (
	// A request is small and its answer is not, so these bound what a workspace can have the hub store.
	mostLocationRequests, mostLocationBytes = 16, 256 << 10
	// longestDescription is in characters.
	longestDescription = 1024
	// viewPatience is how long a LocationRequest waits for caches that are loading or behind.
	viewPatience = 5 * time.Second
)

// offersLocations reports whether a binding lets its workspace use the Locations beside its export.
// kcp has checked that the tenant may bind that, and tenants cannot write a binding's status.
func offersLocations(binding *kcp.Binding) bool {
	return binding.ExportName == provider.LocationsExport && binding.Bound && !binding.Deleting
}

// locationQuestion is a LocationRequest, with all that its answer depends on.
type locationQuestion struct {
	home *providerWorkspace
	// fleet is nil until it is loaded.
	fleet *fleet
	// bindings are the workspace's. They are nil unless their cache is current.
	bindings map[string]*kcp.Binding
	// mayLackLocations is true if some may be on a shard that the fleet lacks.
	mayLackLocations bool
	// open counts the workspace's LocationRequests, this one included.
	open         int
	created, now time.Time
}

// locationSource is a workspace with Locations, under the path by which a tenant knows it.
type locationSource struct {
	name logicalcluster.Name
	path string
}

// answer returns no phase while the request is to wait.
func (q locationQuestion) answer() api.LocationRequestStatus {
	own := q.home.bindingOf(provider.PlacementExport, q.bindings)
	switch known := q.fleet != nil && own != nil; {
	case q.open > mostLocationRequests:
		return api.LocationRequestStatus{RequestStatus: requests.Failed(scheduling.ReasonTooManyRequests,
			"a workspace can have %d LocationRequests at once: try again in a minute", mostLocationRequests)}
	case !known && q.now.Sub(q.created) < viewPatience:
		return api.LocationRequestStatus{}
	case !known:
		return api.LocationRequestStatus{RequestStatus: requests.Failed(scheduling.ReasonViewIncomplete,
			"the hub cannot read the Locations, or this workspace's APIBindings, from kcp: ask the operator if that lasts")}
	}

	var (
		all  []api.Location
		gaps []string
	)
	if !own.Grants(bindingsClaim) {
		gaps = append(gaps, "the hub cannot see which location workspaces are bound here: run kubectl placement bind")
	}
	unread := false
	for _, source := range q.sources() {
		// A workspace is on one shard, so the hub has all of its Locations or none.
		unread = unread || q.mayLackLocations && len(q.fleet.locations[source.name]) == 0
		for _, location := range q.fleet.locations[source.name] {
			all = append(all, q.shown(source, location))
		}
	}
	if unread {
		gaps = append(gaps, "the hub cannot read a shard of kcp that may have more Locations")
	}
	fitting := withinSize(all)
	if len(fitting) < len(all) {
		gaps = append(gaps, fmt.Sprintf("only %d of %d Locations fit in an answer", len(fitting), len(all)))
	}
	return api.LocationRequestStatus{RequestStatus: api.RequestStatus{Phase: api.PhaseSucceeded, Message: strings.Join(gaps, "; ")}, Locations: fitting}
}

// sources returns the provider workspace, and then each location workspace that is bound, once.
func (q locationQuestion) sources() []locationSource {
	var bound []locationSource
	for _, binding := range q.bindings {
		if offersLocations(binding) {
			bound = append(bound, locationSource{binding.ExportCluster, cmp.Or(binding.ExportPath.String(), binding.ExportCluster.String())})
		}
	}
	slices.SortFunc(bound, func(a, b locationSource) int { return cmp.Compare(a.path, b.path) })
	sources := []locationSource{{q.home.name, q.home.path.String()}}
	for _, next := range bound {
		if !slices.ContainsFunc(sources, func(source locationSource) bool { return source.name == next.name }) {
			sources = append(sources, next)
		}
	}
	return sources
}

// shown returns what a tenant may know of a Location.
func (q locationQuestion) shown(source locationSource, location placement.Location) api.Location {
	labels := maps.Clone(location.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return placement.IsBookkeeping(key) })
	return api.Location{
		Workspace: source.path, Name: location.Name, Labels: labels,
		Description: fmt.Sprintf("%.*s", longestDescription, q.fleet.descriptions[mirror.Key{Cluster: source.name, Name: location.Name}]),
		Available:   slices.ContainsFunc(location.Targets, func(uid types.UID) bool { return q.fleet.Target(uid).Available(q.now) }),
	}
}

// withinSize passes over a Location that does not fit, so that a huge one hides no other.
func withinSize(locations []api.Location) (fitting []api.Location) {
	left := mostLocationBytes
	for _, location := range locations {
		if encoded, err := json.Marshal(location); err == nil && len(encoded) <= left {
			fitting, left = append(fitting, location), left-len(encoded)
		}
	}
	return fitting
}
