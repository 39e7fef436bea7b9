package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

var (
	hubClaims      = provider.HubClaims()
	viewIncomplete = &placement.Obstacle{Reason: scheduling.ReasonViewIncomplete, Message: "The hub cannot read all of this workspace from kcp"}
)

// findObstacle says why the ledger may not hold the whole workspace, or returns nil.
func (p *pass) findObstacle() *placement.Obstacle {
	s := p.shard
	states := []mirror.State{p.targets.State(), s.bindings.State(), s.namespaces.State(), s.records.State(), s.namespaceRecords.State()}
	own := p.bindingOf(provider.PlacementExport)
	if own == nil || slices.ContainsFunc(states, func(state mirror.State) bool { return !state.Current }) {
		return viewIncomplete
	}

	var refused, unapplied []string
	for _, claim := range hubClaims {
		switch {
		case !own.Accepts(claim):
			refused = append(refused, claim.String())
		case !own.Grants(claim):
			unapplied = append(unapplied, claim.String())
		case claim.GroupResource == provider.APIBindings:
			p.managesBindings = true
		}
	}
	incomplete := func(lasting bool, format string, detail string) *placement.Obstacle {
		return &placement.Obstacle{Lasting: lasting, Reason: scheduling.ReasonBindingIncomplete, Message: fmt.Sprintf(format, detail)}
	}
	workloads := p.bindingOf(provider.WorkloadExport)
	switch {
	case len(refused) > 0:
		return incomplete(true, "This workspace has not accepted the hub's claims on %s: run kubectl placement bind", strings.Join(refused, ", "))
	case len(unapplied) > 0:
		return incomplete(false, "Waiting for kcp to apply the hub's claims on %s", strings.Join(unapplied, ", "))
	case workloads == nil && s.hasImportedObjects(p.name):
		return viewIncomplete // Those go before their binding does, so kcp is hiding it.
	case workloads == nil || workloads.Deleting:
		return incomplete(true, "This workspace has not bound %s: run kubectl placement bind", provider.WorkloadExport)
	case !workloads.Bound:
		return incomplete(false, "Waiting for kcp to bind the workload APIs. %s", workloads.Problem)
	}

	current := map[schema.GroupResource]bool{}
	for _, kind := range provider.PlaceholderKinds() {
		current[kind.GroupResource()] = true
	}
	for kind, objects := range s.objects.All() {
		current[kind.resource.GroupResource()] = objects.State().Current
	}
	for _, kind := range provider.NativeKinds() {
		if !current[kind.GroupResource()] {
			return viewIncomplete
		}
	}
	if slices.ContainsFunc(workloads.Resources, func(resource schema.GroupResource) bool { return !current[resource] }) {
		return viewIncomplete
	}
	return nil
}

// bindingOf returns the workspace's binding of one of the provider's exports,
// under whatever name. Of several, one that is bound counts.
func (p *pass) bindingOf(export string) *kcp.Binding {
	var found *kcp.Binding
	for _, binding := range p.bindings {
		if binding.ExportName == export && p.isProviders(binding) && (found == nil || binding.Bound) {
			found = binding
		}
	}
	return found
}

func (p *pass) isProviders(binding *kcp.Binding) bool {
	return binding.ExportCluster == p.home || binding.ExportPath == p.homePath || binding.ExportPath == p.home.Path()
}

// catalog returns the Locations at a path if the workspace may use them. kcp has
// checked that the tenant may bind their marker export, and tenants cannot write
// a binding's status.
func (p *pass) catalog(path string) *placement.Catalog {
	wanted := logicalcluster.NewPath(path)
	if wanted.Empty() || wanted == p.homePath || wanted == p.home.Path() {
		return &placement.Catalog{Path: p.homePath.String(), Locations: p.fleet.locations[p.home]}
	}
	for _, binding := range p.bindings {
		if binding.ExportName == provider.LocationsExport && binding.Bound && !binding.Deleting &&
			(binding.ExportPath == wanted || binding.ExportCluster.Path() == wanted) {
			return &placement.Catalog{Path: path, Locations: p.fleet.locations[binding.ExportCluster]}
		}
	}
	return nil
}

// checkDeleted finds out whether Placements are being deleted because their
// workspace is. kcp marks the workspace first, and there is no way back.
func (p *pass) checkDeleted(ctx context.Context) error {
	unseen := slices.ContainsFunc(p.placements, func(placed *scheduling.Placement) bool {
		return placed.DeletionTimestamp != nil && p.due(request{"workspace", placed.UID})
	})
	if p.deleted || !unseen {
		return nil
	}
	cluster, err := p.shard.client.Metadata.Resource(provider.LogicalClusters.WithVersion("v1alpha1")).Get(ctx, "cluster", metav1.GetOptions{})
	switch {
	case err == nil:
		p.deleted = cluster.DeletionTimestamp != nil
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		// Without the claim there is no evidence, so volumes stay.
	default:
		clear(p.asked)
		return fmt.Errorf("checking whether the workspace is being deleted: %w", err)
	}
	return nil
}
