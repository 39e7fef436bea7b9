package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

var (
	hubClaims        = provider.HubClaims()
	bindingsClaim    = hubClaimOn(provider.APIBindings)
	viewIncomplete   = &placement.Obstacle{Reason: scheduling.ReasonViewIncomplete, Message: "The hub cannot read all of this workspace from kcp"}
	locationsUnknown = &placement.Obstacle{Reason: scheduling.ReasonViewIncomplete, Message: "The hub cannot read this Placement's Locations from kcp"}
)

func hubClaimOn(resource schema.GroupResource) kcp.Claim {
	return hubClaims[slices.IndexFunc(hubClaims, func(claim kcp.Claim) bool { return claim.GroupResource == resource })]
}

// findObstacle says why the ledger may not hold the whole workspace, or returns nil. own is its binding of the hub's export.
func findObstacle(view workspaceView, own *kcp.Binding) *placement.Obstacle {
	var refused, unapplied []string
	for _, claim := range hubClaims {
		switch {
		case !own.Accepts(claim):
			refused = append(refused, claim.String())
		case !own.Grants(claim):
			unapplied = append(unapplied, claim.String())
		}
	}
	incomplete := func(lasting bool, format string, detail string) *placement.Obstacle {
		return &placement.Obstacle{Lasting: lasting, Reason: scheduling.ReasonBindingIncomplete, Message: fmt.Sprintf(format, detail)}
	}
	workloads := view.bindingOf(provider.WorkloadExport)
	switch {
	case len(refused) > 0:
		return incomplete(true, "This workspace has not accepted the hub's claims on %s: run kubectl placement bind", strings.Join(refused, ", "))
	case len(unapplied) > 0:
		return incomplete(false, "Waiting for kcp to apply the hub's claims on %s", strings.Join(unapplied, ", "))
	case workloads == nil && mayHaveImportedObjects(view.shard, view.name):
		return viewIncomplete // Those go before their binding does, so kcp is hiding it.
	case workloads == nil || workloads.Deleting:
		return incomplete(true, "This workspace has not bound %s: run kubectl placement bind", provider.WorkloadExport)
	case !workloads.Bound:
		return incomplete(false, "Waiting for kcp to bind the workload APIs. %s", workloads.Problem)
	}

	current := map[schema.GroupResource]bool{}
	for _, kind := range provider.MirroredKinds(nil) {
		current[kind.GroupResource()] = true
	}
	for kind, objects := range view.shard.objects.All() {
		current[kind.resource.GroupResource()] = objects.StateIn(view.name).Current
	}
	if slices.ContainsFunc(provider.NativeKinds(), func(kind provider.Kind) bool { return !current[kind.GroupResource()] }) ||
		slices.ContainsFunc(workloads.Resources, func(resource schema.GroupResource) bool { return !current[resource] }) {
		return viewIncomplete
	}
	return nil
}

// unlistable returns, in order, the resources of which kcp has been unable to list a workspace's objects since a time or before.
func (s *shard) unlistable(workspace logicalcluster.Name, since time.Time) []string {
	var resources []string
	for resource, m := range s.mirrors() {
		if began, found := m.Unlistable()[workspace]; found && !began.After(since) {
			resources = append(resources, resource.String())
		}
	}
	slices.Sort(resources)
	return resources
}

// explainIncomplete names what kcp has been unable to list for the grace period, which only the tenant can mend.
func explainIncomplete(view workspaceView) *placement.Obstacle {
	resources := view.shard.unlistable(view.name, view.now.Add(-view.grace))
	if len(resources) == 0 {
		return viewIncomplete
	}
	return cannotList(strings.Join(resources, ", "))
}

func cannotList(resources string) *placement.Obstacle {
	return &placement.Obstacle{Reason: scheduling.ReasonViewIncomplete, Message: fmt.Sprintf(
		"kcp cannot list this workspace's %s. An object that is nested too deeply does that: delete it by name", resources)}
}

// blockedBy returns the cause in a workspace that a target's syncer reports, or nil.
func blockedBy(t *target, workspace logicalcluster.Name) *placement.Obstacle {
	switch blocked, found := t.blocked[workspace.String()]; {
	case !found:
		return nil
	case blocked.Unlistable != "":
		return cannotList(blocked.Unlistable)
	default:
		return &placement.Obstacle{Reason: scheduling.ReasonRecordsRefused, Message: fmt.Sprintf("kcp refuses some records of %s, so %s", t.Name, letRecordsThrough)}
	}
}

// The hub sees namespaces and bindings through claims, and kcp hides those while it
// relabels them. It never hides records or the imported kinds, which give it away.

// hasHiddenNamespace reports whether the mirror may lack a namespace that exists.
// Its objects would not be counted, and its volumes would hold no move.
func hasHiddenNamespace(ctx context.Context, view workspaceView) bool {
	// A tenant that refuses the claim on namespaces has been told so, and must be able to leave.
	if view.deleted || view.obstacle != nil && view.obstacle.Lasting {
		return false
	}
	missing := missingNamespaces(view.shard, view.name)
	view.state.deletedNamespaces = slices.DeleteFunc(view.state.deletedNamespaces, func(name string) bool { return !slices.Contains(missing, name) })
	for _, name := range missing {
		if slices.Contains(view.state.deletedNamespaces, name) {
			continue
		}
		deleted, err := view.shard.client.NamespaceIsDeleted(ctx, name)
		if err != nil {
			log.FromContext(ctx).Info("Cannot tell whether a namespace is hidden", "error", err.Error())
		}
		if !deleted {
			return true
		}
		view.state.deletedNamespaces = append(view.state.deletedNamespaces, name)
	}
	return false
}

// missingNamespaces returns, in order, the namespaces that have objects or volumes and are not in the mirror.
func missingNamespaces(s *shard, workspace logicalcluster.Name) []string {
	var used []string
	for _, objects := range s.objects.All() {
		used = append(used, objects.Namespaces(workspace)...)
	}
	for _, record := range s.namespaceRecords.List(workspace, "") {
		if record.Status.Volumes > 0 {
			used = append(used, record.Object.Name)
		}
	}
	missing := slices.DeleteFunc(used, func(name string) bool { return s.namespaces.Get(mirror.Key{Cluster: workspace, Name: name}) != nil })
	return slices.Compact(slices.Sorted(slices.Values(missing)))
}

func mayHaveImportedObjects(s *shard, workspace logicalcluster.Name) bool {
	for kind, objects := range s.objects.All() {
		if kind.client == s.workloads && (!s.isLoaded(kind.resource.GroupResource(), objects.StateIn(workspace)) || len(objects.Namespaces(workspace)) > 0) {
			return true
		}
	}
	return false
}
