package kcp

import (
	"slices"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const anyVerb = "*"

// Claim is an export's request for every object of one resource.
type Claim struct {
	schema.GroupResource
	// Identity is that of the export that serves the resource. It is empty for kcp's own resources.
	Identity string
	// Verbs are what the export's owner may do. Before v1alpha2 a claim allows all.
	Verbs []string
}

// KeepAnyVerb returns claims with "*" added to those that had it before. kcp gives
// that verb to exports and bindings that it converts from v1alpha1, and such a
// binding allows nothing once its export names only other verbs.
func KeepAnyVerb(claims, before []Claim) []Claim {
	claims = slices.Clone(claims)
	for i, claim := range claims {
		if slices.ContainsFunc(before, func(old Claim) bool {
			return old.GroupResource == claim.GroupResource && slices.Contains(old.Verbs, anyVerb)
		}) {
			claims[i].Verbs = append(slices.Clone(claim.Verbs), anyVerb)
		}
	}
	return claims
}

func (c Claim) v1alpha1() apisv1alpha1.PermissionClaim {
	return apisv1alpha1.PermissionClaim{
		GroupResource: apisv1alpha1.GroupResource{Group: c.Group, Resource: c.Resource},
		IdentityHash:  c.Identity,
		All:           true,
	}
}

func (c Claim) v1alpha2() apisv1alpha2.PermissionClaim {
	return apisv1alpha2.PermissionClaim{
		GroupResource: apisv1alpha2.GroupResource{Group: c.Group, Resource: c.Resource},
		IdentityHash:  c.Identity,
		Verbs:         c.Verbs,
	}
}

// wireClaim reads a claim of an export or a binding, in either version.
type wireClaim struct {
	apisv1alpha2.AcceptablePermissionClaim `json:",inline"`

	All bool `json:"all"`
}

func resourceOf(claim apisv1alpha2.PermissionClaim) schema.GroupResource {
	return schema.GroupResource{Group: claim.Group, Resource: claim.Resource}
}

func (w wireClaim) resource() schema.GroupResource { return resourceOf(w.PermissionClaim) }

func claimsOf(wire []wireClaim) (claims []Claim) {
	for _, w := range wire {
		claims = append(claims, Claim{GroupResource: w.resource(), Identity: w.IdentityHash, Verbs: w.Verbs})
	}
	return claims
}

// whole is false for a claim that is narrowed to some objects.
func (w wireClaim) whole() bool { return w.All || w.Selector.MatchAll }
