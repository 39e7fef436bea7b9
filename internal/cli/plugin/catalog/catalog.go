// Package catalog knows the kinds that a workspace serves, their names, and which are synced.
package catalog

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/provider"
)

// Sync says whether the objects of a kind are copied to clusters.
type Sync int

// The values of Sync.
const (
	// Internal kinds stay in the workspace, as everyone expects.
	Internal Sync = iota
	// Unsynced kinds stay in the workspace, which may be a surprise.
	Unsynced
	// Presumed kinds are taken to be synced, since the user cannot read the binding that would tell.
	Presumed
	// Synced kinds are copied.
	Synced
)

// Copied reports whether objects of the kind must have records.
func (s Sync) Copied() bool { return s == Presumed || s == Synced }

// Kind is a kind that the workspace serves.
type Kind struct {
	schema.GroupKind
	Resource   schema.GroupVersionResource
	ShortNames []string
	Namespaced bool
	// Placeholder is true for a kind that is served only so that it can be listed.
	Placeholder bool
	Sync        Sync
}

// Catalog is the kinds of one workspace.
type Catalog []Kind

// ByResource finds the kind of a resource.
func (c Catalog) ByResource(resource schema.GroupResource) (Kind, bool) {
	return c.find(func(k Kind) bool { return k.Resource.GroupResource() == resource })
}

// ByKind finds a kind by its exact group and name.
func (c Catalog) ByKind(kind schema.GroupKind) (Kind, bool) {
	return c.find(func(k Kind) bool { return k.GroupKind == kind })
}

func (c Catalog) find(matches func(Kind) bool) (Kind, bool) {
	if index := slices.IndexFunc(c, matches); index >= 0 {
		return c[index], true
	}
	return Kind{}, false
}

// Resolve finds a kind as people type it for kubectl: "deploy", "Deployment",
// "deployments.apps" or "deployments.v1.apps". The core group wins a tie.
func (c Catalog) Resolve(typed string) (Kind, error) {
	name, group, qualified := strings.Cut(strings.ToLower(typed), ".")
	var matches []Kind
	for _, k := range c {
		named := name == k.Resource.Resource || name == strings.ToLower(k.Kind) || slices.Contains(k.ShortNames, name)
		if !named || qualified && group != k.Group && group != k.Resource.Version+"."+k.Group {
			continue
		}
		if k.Group == "" {
			return k, nil
		}
		matches = append(matches, k)
	}
	switch len(matches) {
	case 0:
		return Kind{}, fmt.Errorf(`this workspace has no kind %q; "kubectl api-resources" lists its kinds`, typed)
	case 1:
		return matches[0], nil
	}
	return Kind{}, fmt.Errorf("%q is ambiguous: write %s or %s", typed, matches[0].Resource.GroupResource(), matches[1].Resource.GroupResource())
}

// shippedGroups are those of kcp's own Kubernetes groups whose objects come with applications.
var shippedGroups = []string{rbacv1.GroupName, admissionv1.GroupName, "apiextensions.k8s.io"}

// classify says whether a kind is synced, given the workload binding's resources if they are known.
func classify(k Kind, bound []schema.GroupResource, known bool) Sync {
	resource := k.Resource.GroupResource()
	native := slices.ContainsFunc(provider.NativeKinds(), func(n provider.Kind) bool { return n.GroupResource() == resource })
	switch {
	case k.Placeholder:
		return Internal
	case k.Namespaced && (native || slices.Contains(bound, resource)):
		return Synced
	case slices.Contains(shippedGroups, k.Group):
		return Unsynced
	case resource == provider.Events, strings.HasSuffix(k.Group, ".kcp.io"),
		k.Group == "events.k8s.io", k.Group == "coordination.k8s.io", !k.Namespaced && builtin.IsGroup(k.Group):
		return Internal
	case known, !k.Namespaced, resource == schema.GroupResource{Resource: "resourcequotas"}: // kcp serves quotas itself.
		return Unsynced
	}
	return Presumed
}
