package kcp

import (
	"slices"
	"time"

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
	Created    time.Time
	Deleting   bool

	ExportPath logicalcluster.Path
	ExportName string
	// ExportCluster is empty until kcp has found the export.
	ExportCluster logicalcluster.Name

	// Bound is true once the export's resources are served.
	Bound bool
	// BoundSince is when they were first served, by kcp's clock.
	BoundSince time.Time
	Resources  []schema.GroupResource
	Schemas    []SchemaName
	// Problem is kcp's message on a condition that is False.
	Problem string

	// Sealed is true while the spec is as the hub wrote it, on a kcp that labels
	// claimed objects as this one does. kcp can miss objects when a claim is rejected
	// and quickly accepted again, and hides them for a while after an upgrade. So only
	// under a sealed binding does a 404 show that an object is gone.
	Sealed bool
	// Placements and WorkspacePath are the hub's Notes.
	Placements    string
	WorkspacePath logicalcluster.Path
	// Releasing is true once the hub has rejected the claims in order to unbind.
	Releasing bool

	resourceVersion string
	answers         []wireClaim
	applied         []apisv1alpha2.ScopedPermissionClaim
	// offeredVerbs holds those of the export's claims that differ from the answer's.
	offeredVerbs map[schema.GroupResource][]string
}

// BindingFrom reads an APIBinding of either version from a dynamic client.
func BindingFrom(object client.Object) *Binding {
	wire := decode[struct {
		Spec struct {
			Reference        apisv1alpha2.BindingReference `json:"reference"`
			PermissionClaims []wireClaim                   `json:"permissionClaims"`
		} `json:"spec"`
		Status apisv1alpha2.APIBindingStatus `json:"status"`
	}](object)
	annotations := object.GetAnnotations()
	b := &Binding{
		Name:            object.GetName(),
		UID:             object.GetUID(),
		Generation:      object.GetGeneration(),
		Created:         object.GetCreationTimestamp().Time,
		Deleting:        object.GetDeletionTimestamp() != nil,
		ExportCluster:   logicalcluster.Name(wire.Status.APIExportClusterName),
		Bound:           wire.Status.Phase == apisv1alpha2.APIBindingPhaseBound,
		Sealed:          isSealed(object, wire.Spec.PermissionClaims) && !predatesRelabelling(object, wire.Spec.PermissionClaims),
		Placements:      annotations[placementsAnnotation],
		WorkspacePath:   notable(logicalcluster.NewPath(annotations[pathAnnotation])),
		Releasing:       annotations[releasingAnnotation] != "",
		resourceVersion: object.GetResourceVersion(),
		answers:         wire.Spec.PermissionClaims,
		applied:         wire.Status.AppliedPermissionClaims,
		offeredVerbs:    map[schema.GroupResource][]string{},
	}
	if export := wire.Spec.Reference.Export; export != nil {
		b.ExportPath, b.ExportName = logicalcluster.NewPath(export.Path), export.Name
	}
	for _, resource := range wire.Status.BoundResources {
		b.Resources = append(b.Resources, schema.GroupResource{Group: resource.Group, Resource: resource.Resource})
		b.Schemas = append(b.Schemas, SchemaName(resource.Schema.Name))
	}
	for _, offered := range wire.Status.ExportPermissionClaims {
		if !slices.ContainsFunc(b.answers, func(answer wireClaim) bool {
			return answer.GroupResource == offered.GroupResource && slices.Equal(answer.Verbs, offered.Verbs)
		}) {
			b.offeredVerbs[resourceOf(offered)] = offered.Verbs
		}
	}
	for _, condition := range wire.Status.Conditions {
		if condition.Type == apisv1alpha2.InitialBindingCompleted && condition.Status == corev1.ConditionTrue {
			b.BoundSince = condition.LastTransitionTime.Time
		}
		if condition.Status == corev1.ConditionFalse && b.Problem == "" {
			b.Problem = condition.Message
		}
	}
	return b
}

// Accepts reports whether the spec accepts a claim for all objects and all its verbs.
func (b *Binding) Accepts(claim Claim) bool {
	return slices.ContainsFunc(b.answers, func(answer wireClaim) bool {
		return answer.State == apisv1alpha2.ClaimAccepted && answer.covers(claim, b.offeredVerbs[claim.GroupResource])
	})
}

// Grants reports whether a claim is accepted and kcp has applied it. Until then
// its objects are invisible, and their list looks complete but empty.
func (b *Binding) Grants(claim Claim) bool {
	return b.Accepts(claim) && slices.ContainsFunc(b.applied, func(applied apisv1alpha2.ScopedPermissionClaim) bool {
		return resourceOf(applied.PermissionClaim) == claim.GroupResource && applied.IdentityHash == claim.Identity
	})
}

// Rejected returns the resources whose claims the spec rejects.
func (b *Binding) Rejected() []schema.GroupResource {
	var rejected []schema.GroupResource
	for _, answer := range b.answers {
		if answer.State == apisv1alpha2.ClaimRejected {
			rejected = append(rejected, answer.resource())
		}
	}
	return rejected
}

// AnyApplied reports whether kcp still shows the export's owner any object.
func (b *Binding) AnyApplied() bool { return len(b.applied) > 0 }

// covers reports whether an answer allows all of a claim. kcp allows the verbs that
// answer and export both name, and for that takes "*" as one more name.
func (w wireClaim) covers(claim Claim, offeredVerbs []string) bool {
	if w.resource() != claim.GroupResource || w.IdentityHash != claim.Identity || !w.whole() {
		return false
	}
	allows := func(verb string) bool {
		return slices.Contains(w.Verbs, verb) && (len(offeredVerbs) == 0 || slices.Contains(offeredVerbs, verb))
	}
	return len(w.Verbs) == 0 || allows(anyVerb) || !slices.ContainsFunc(claim.Verbs, func(verb string) bool { return !allows(verb) })
}

// inOfferedVerbs returns claims as the binding must answer them. An export that kcp
// has converted from v1alpha1 offers "*" alone, and any other answer allows nothing.
func (b *Binding) inOfferedVerbs(claims []Claim) []Claim {
	claims = slices.Clone(claims)
	for i, claim := range claims {
		offered, differs := b.offeredVerbs[claim.GroupResource]
		if at := slices.IndexFunc(b.answers, func(answer wireClaim) bool { return answer.resource() == claim.GroupResource }); !differs && at >= 0 {
			offered = b.answers[at].Verbs
		}
		if slices.Equal(offered, []string{anyVerb}) {
			claims[i].Verbs = offered
		}
	}
	return claims
}
