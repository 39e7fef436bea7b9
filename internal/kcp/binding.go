package kcp

import (
	"slices"

	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const releasingAnnotation = "workload.kcp.io/releasing"

// Binding is what Landfall reads of an APIBinding.
type Binding struct {
	Name       string
	UID        types.UID
	Generation int64
	Deleting   bool

	ExportPath logicalcluster.Path
	ExportName string
	// ExportCluster is empty until kcp has found the export.
	ExportCluster logicalcluster.Name

	// Bound is true once the export's resources are served.
	Bound     bool
	Resources []schema.GroupResource
	// Problem is kcp's message on a condition that is False.
	Problem string
	// Offered are the claims that the export makes.
	Offered []Claim

	// Sealed is true while the spec is as the hub wrote it. kcp can miss objects
	// when a claim is rejected and quickly accepted again, so only under a sealed
	// binding does a 404 prove that an object is gone.
	Sealed bool
	// Releasing is true once the hub has rejected the claims in order to unbind.
	Releasing bool

	resourceVersion string
	answers         []wireClaim
	applied         []wireClaim
}

// BindingFrom reads an APIBinding of either version from a dynamic client.
func BindingFrom(object client.Object) *Binding {
	wire := decode[struct {
		Spec struct {
			Reference        apisv1alpha2.BindingReference `json:"reference"`
			PermissionClaims []wireClaim                   `json:"permissionClaims"`
		} `json:"spec"`
		Status struct {
			APIExportClusterName logicalcluster.Name              `json:"apiExportClusterName"`
			Phase                apisv1alpha2.APIBindingPhaseType `json:"phase"`
			BoundResources       []apisv1alpha2.GroupResource     `json:"boundResources"`
			Applied              []wireClaim                      `json:"appliedPermissionClaims"`
			Offered              []wireClaim                      `json:"exportPermissionClaims"`
			Conditions           []struct {
				Status  corev1.ConditionStatus `json:"status"`
				Message string                 `json:"message"`
			} `json:"conditions"`
		} `json:"status"`
	}](object)
	annotations := object.GetAnnotations()
	b := &Binding{
		Name:            object.GetName(),
		UID:             object.GetUID(),
		Generation:      object.GetGeneration(),
		Deleting:        object.GetDeletionTimestamp() != nil,
		ExportCluster:   wire.Status.APIExportClusterName,
		Bound:           wire.Status.Phase == apisv1alpha2.APIBindingPhaseBound,
		Sealed:          isSealed(object, wire.Spec.PermissionClaims),
		Releasing:       annotations[releasingAnnotation] != "",
		resourceVersion: object.GetResourceVersion(),
		answers:         wire.Spec.PermissionClaims,
		applied:         wire.Status.Applied,
	}
	if export := wire.Spec.Reference.Export; export != nil {
		b.ExportPath, b.ExportName = logicalcluster.NewPath(export.Path), export.Name
	}
	for _, resource := range wire.Status.BoundResources {
		b.Resources = append(b.Resources, schema.GroupResource{Group: resource.Group, Resource: resource.Resource})
	}
	for _, claim := range wire.Status.Offered {
		b.Offered = append(b.Offered, claim.claim())
	}
	for _, condition := range wire.Status.Conditions {
		if condition.Status == corev1.ConditionFalse && b.Problem == "" {
			b.Problem = condition.Message
		}
	}
	return b
}

// Accepts reports whether the spec accepts a claim for all objects and all its verbs.
func (b *Binding) Accepts(claim Claim) bool {
	return slices.ContainsFunc(b.answers, func(answer wireClaim) bool {
		return answer.State == apisv1alpha2.ClaimAccepted && answer.covers(claim)
	})
}

// Grants reports whether a claim is accepted and kcp has applied it. Until then
// its objects are invisible, and their list looks complete but empty.
func (b *Binding) Grants(claim Claim) bool {
	return b.Accepts(claim) && slices.ContainsFunc(b.applied, func(applied wireClaim) bool {
		return applied.claim().GroupResource == claim.GroupResource && applied.IdentityHash == claim.Identity
	})
}

// Rejected returns the resources whose claims the spec rejects.
func (b *Binding) Rejected() []schema.GroupResource {
	var rejected []schema.GroupResource
	for _, answer := range b.answers {
		if answer.State == apisv1alpha2.ClaimRejected {
			rejected = append(rejected, answer.claim().GroupResource)
		}
	}
	return rejected
}

// AnyApplied reports whether kcp still shows the export's owner any object.
func (b *Binding) AnyApplied() bool { return len(b.applied) > 0 }

func (w wireClaim) covers(claim Claim) bool {
	if w.claim().GroupResource != claim.GroupResource || w.IdentityHash != claim.Identity || !w.whole() {
		return false
	}
	if len(w.Verbs) == 0 || slices.Contains(w.Verbs, "*") {
		return true
	}
	return !slices.ContainsFunc(claim.Verbs, func(verb string) bool { return !slices.Contains(w.Verbs, verb) })
}
