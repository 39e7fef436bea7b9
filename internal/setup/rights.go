package setup

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/admission"
	requests "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

var (
	exports        = schema.GroupResource{Group: provider.APIBindings.Group, Resource: "apiexports"}
	exportContent  = subresource(exports, "content")
	endpointSlices = schema.GroupResource{Group: exports.Group, Resource: "apiexportendpointslices"}
	syncTargets    = workload.GroupVersion.WithResource("synctargets").GroupResource()
	leases         = schema.GroupResource{Group: "coordination.k8s.io", Resource: "leases"}
	configMaps     = schema.GroupResource{Resource: "configmaps"}
	everything     = schema.GroupResource{Group: rbacv1.APIGroupAll, Resource: rbacv1.ResourceAll}
)

func bindRule(names ...string) rbacv1.PolicyRule { return allow(exports, []string{"bind"}, names...) }

func leaseRule() rbacv1.PolicyRule { return allow(leases, readAnd("create", "update", "patch")) }

// volumeIndexRule lets the hub keep, in its own namespace, where each workspace's volumes are.
func volumeIndexRule() rbacv1.PolicyRule {
	return allow(schema.GroupResource{Resource: "configmaps"}, []string{"get", "create", "update", "delete"})
}

// admissionRule lets the hub read, in its own namespace, the settings of its admission endpoint.
func admissionRule() rbacv1.PolicyRule {
	return allow(schema.GroupResource{Resource: "secrets"}, readAnd(), admission.SecretName)
}

// hubRules are the hub's rights in the provider workspace. A verb on an export's
// content allows that verb in its virtual workspace.
func hubRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		enterWorkspace(),
		allow(syncTargets, readAnd("update", "patch")),
		allow(subresource(syncTargets, "status"), []string{"get", "update", "patch"}),
		allow(exports, readAnd()),
		allow(endpointSlices, readAnd()),
		allow(exportContent, readAnd("create", "update", "patch", "delete", "deletecollection"), provider.PlacementExport),
		allow(exportContent, readAnd("update", "patch"), provider.OperatorExport),
		allow(exportContent, readAnd(), provider.WorkloadExport),
	}
}

// syncerRules are a syncer's rights in the provider workspace.
func syncerRules(target, export string) []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		enterWorkspace(),
		allow(syncTargets, readAnd(), target),
		allow(subresource(syncTargets, "status"), []string{"patch"}, target),
		allow(exports, readAnd(), export),
		allow(endpointSlices, readAnd(), export),
		allow(exportContent, readAnd(provider.MirrorVerbs()...), export),
	}
}

// tenantPolicy is the most that a tenant may write in its own workspace. Kinds
// are listed one by one, since a wildcard would cover status and records.
func tenantPolicy(kinds []provider.Kind) []rbacv1.PolicyRule {
	write := []string{"create", "update", "patch", "delete", "deletecollection"}
	// No one has a policy's prefixed names, so entering serves only awaitPolicy.
	rules := []rbacv1.PolicyRule{enterWorkspace(), allow(provider.Placements, write)}
	for _, kind := range kinds {
		resource := kind.GroupResource()
		rules = append(rules, allow(resource, write), allow(subresource(resource, "scale"), []string{"update", "patch"}))
	}
	for _, kind := range requests.AllKinds() {
		rules = append(rules, allow(kind.Resource(), []string{"create", "delete", "deletecollection"}))
	}
	return rules
}

// syncerPolicy is the most that a syncer may write in a tenant's workspace.
func syncerPolicy(kinds []provider.Kind) []rbacv1.PolicyRule {
	write := []string{"create", "update", "delete"}
	rules := []rbacv1.PolicyRule{allow(provider.SyncRecords, write), allow(provider.ClusterSyncRecords, write)}
	for _, kind := range kinds {
		if kind.HasStatus {
			rules = append(rules, allow(subresource(kind.GroupResource(), "status"), []string{"update"}))
		}
	}
	for _, kind := range provider.MirroredKinds(kinds) {
		rules = append(rules, allow(kind.GroupResource(), provider.MirrorVerbs()))
	}
	for _, kind := range requests.Kinds() {
		rules = append(rules, allow(subresource(kind.Resource(), "status"), []string{"update"}))
	}
	return rules
}
