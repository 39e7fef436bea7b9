package provider

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	requests "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
)

// Resources that are claimed beside the synced kinds.
var (
	Namespaces         = schema.GroupResource{Resource: "namespaces"}
	Events             = schema.GroupResource{Resource: "events"}
	Placements         = scheduling.GroupVersion.WithResource("placements").GroupResource()
	SyncRecords        = workload.GroupVersion.WithResource("syncrecords").GroupResource()
	ClusterSyncRecords = workload.GroupVersion.WithResource("clustersyncrecords").GroupResource()
	LogicalClusters    = schema.GroupResource{Group: "core.kcp.io", Resource: "logicalclusters"}
	APIBindings        = schema.GroupResource{Group: "apis.kcp.io", Resource: "apibindings"}
)

func readAnd(verbs ...string) []string { return append([]string{"get", "list", "watch"}, verbs...) }

// MirrorVerbs are what a syncer does to its mirrors of pods and ReplicaSets.
func MirrorVerbs() []string { return []string{"create", "update", "delete", "deletecollection"} }

// HubClaims returns the claims of PlacementExport. Every tenant has accepted
// them, so they are fixed: a new kind needs nothing from tenants.
func HubClaims() []kcp.Claim {
	claims := []kcp.Claim{
		{GroupResource: APIBindings, Verbs: readAnd("create", "patch", "delete")},
		// It tells a workspace's deletion, which destroys volumes, from a Placement's.
		{GroupResource: LogicalClusters, Verbs: []string{"get"}},
		{GroupResource: Namespaces, Verbs: readAnd()},
	}
	for _, kind := range NativeKinds() {
		claims = append(claims, kcp.Claim{GroupResource: kind.GroupResource(), Verbs: readAnd()})
	}
	return claims
}

// TargetClaims returns the claims of a target's export, given the identities of
// PlacementExport and WorkloadExport. It claims every imported kind, listed for
// the target or not, so that its syncer can say which it does not serve.
func TargetClaims(placementIdentity, workloadIdentity string, imported []Kind) []kcp.Claim {
	claims := []kcp.Claim{
		{GroupResource: Namespaces, Verbs: readAnd()},
		{GroupResource: Events, Verbs: []string{"create"}},
		{GroupResource: Placements, Identity: placementIdentity, Verbs: readAnd()},
		{GroupResource: SyncRecords, Identity: placementIdentity, Verbs: readAnd("create", "update", "delete")},
		{GroupResource: ClusterSyncRecords, Identity: placementIdentity, Verbs: readAnd("create", "update", "delete")},
	}
	for _, kind := range NativeKinds() {
		claims = append(claims, kcp.Claim{GroupResource: kind.GroupResource(), Verbs: readAnd()})
	}
	for _, kind := range imported {
		// Verbs ignore subresources. The export's policy limits this one to status.
		claims = append(claims, kcp.Claim{GroupResource: kind.GroupResource(), Identity: workloadIdentity, Verbs: readAnd("update")})
	}
	for _, kind := range MirroredKinds(imported) {
		claims = append(claims, kcp.Claim{GroupResource: kind.GroupResource(), Identity: workloadIdentity, Verbs: readAnd(MirrorVerbs()...)})
	}
	for _, kind := range requests.Kinds() {
		claims = append(claims, kcp.Claim{GroupResource: kind.Resource(), Identity: placementIdentity, Verbs: readAnd("update")})
	}
	return claims
}

// AcceptableClaims returns those of a target's claims that are safe to accept on this kcp.
func AcceptableClaims(claims []kcp.Claim, features kcp.Features) []kcp.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(claim kcp.Claim) bool {
		return claim.GroupResource == Events && !features.SafeEventClaims
	})
}
