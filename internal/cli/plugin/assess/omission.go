package assess

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// Omission is an object that is copied to no cluster.
type Omission struct {
	Object snapshot.Ref
	Cause
}

// The causes of an Omission: two of its own, and those of placement.Skip.
var (
	notSelected   = Cause{"NotSelected", "no Placement selects the namespace"}
	kindNotSynced = Cause{"KindNotSynced", "its kind is not synced"}

	skipMessages = map[placement.SkipReason]string{
		placement.SkippedByAnnotation:        "it has the annotation " + workload.SkipAnnotation,
		placement.SkippedHelmRelease:         "it is Helm's record of a release",
		placement.SkippedServiceAccountToken: "it is a credential for this workspace",
		placement.SkippedClusterDefault:      "every cluster makes its own",
		placement.SkippedMirror:              "it mirrors an object on a cluster",
	}
)

// excluded says why an object would not be copied wherever its namespace is placed.
func (v *view) excluded(ref snapshot.Ref) (Cause, bool) {
	if !v.copied(ref) {
		return kindNotSynced, true
	}
	skip := v.Objects[ref].Skip
	return Cause{string(skip), skipMessages[skip]}, skip != placement.NotSkipped
}

// selectors returns the Placements that select a namespace.
func (v *view) selectors(namespace string) []parsedPlacement {
	return slices.DeleteFunc(slices.Clone(v.placements), func(p parsedPlacement) bool { return !v.selects(p, namespace) })
}

// isKCPsOwn reports whether a namespace is the one that newer kcp puts in every
// workspace, and holds nothing that could be synced.
func (v *view) isKCPsOwn(namespace string, refs []snapshot.Ref) bool {
	return namespace == metav1.NamespaceSystem && !slices.ContainsFunc(refs, func(ref snapshot.Ref) bool {
		_, excluded := v.excluded(ref)
		return ref.Namespace == namespace && !excluded
	})
}

// isExpected reports whether an object serves the workspace itself, so that nobody looks for it on a cluster.
// A ClusterRoleBinding that names no ServiceAccount is how people get access to a workspace.
func (v *view) isExpected(ref snapshot.Ref) bool {
	kind, _ := v.Kinds.ByKind(ref.GroupKind)
	return kind.Sync == catalog.Internal || ref.IsPlumbing() ||
		ref.GroupKind == snapshot.ClusterRoleBindingKind && !slices.ContainsFunc(v.Bindings, func(b *snapshot.Binding) bool { return b.Ref == ref })
}

// omissions lists what is not copied. Unless it was asked about by name, it leaves
// out what every workspace or namespace has, and the content of a namespace that is not selected.
func (v *view) omissions(refs []snapshot.Ref, named bool) []Omission {
	var omitted []Omission
	for _, ref := range refs {
		_, exists := v.Objects[ref]
		_, live := v.namespace(ref.Home())
		cause, excluded := v.excluded(ref)
		switch {
		case !exists && !named:
		case excluded && named:
			omitted = append(omitted, Omission{ref, cause})
		case !v.RecordsOnly && live && len(v.selectors(ref.Home())) == 0:
			if named || ref.GroupKind == snapshot.NamespaceKind && !v.isKCPsOwn(ref.Name, refs) {
				omitted = append(omitted, Omission{ref, notSelected})
			}
		case excluded && !v.isExpected(ref) && cause.Reason != string(placement.SkippedClusterDefault):
			omitted = append(omitted, Omission{ref, cause})
		}
	}
	return omitted
}
