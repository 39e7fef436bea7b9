// Package snapshot is what the plugin has seen of a workspace at one moment.
package snapshot

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

// The cluster-scoped kinds that the plugin knows.
var (
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	PlacementKind = schema.GroupKind{Group: scheduling.GroupVersion.Group, Kind: "Placement"}
)

// Ref names an object.
type Ref struct {
	schema.GroupKind
	Namespace string
	Name      string
}

// NamespaceRef names a Namespace.
func NamespaceRef(name string) Ref { return Ref{GroupKind: NamespaceKind, Name: name} }

// RefOf names the object of a record.
func RefOf(object workload.ObjectReference) Ref {
	return Ref{schema.GroupKind{Group: object.Group, Kind: object.Kind}, object.Namespace, object.Name}
}

// Home returns the namespace that the object is in, or that it is.
func (r Ref) Home() string {
	if r.GroupKind == NamespaceKind {
		return r.Name
	}
	return r.Namespace
}

// String returns "Deployment default/my-app".
func (r Ref) String() string {
	return workload.ObjectReference{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}.String()
}

// Compare orders by namespace, with the Namespace first, then by kind and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Home(), other.Home()), cmp.Compare(r.Namespace, other.Namespace),
		cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Group, other.Group), cmp.Compare(r.Name, other.Name))
}

// IsPlumbing reports whether an object has a name that kcp or Landfall gives to what it puts into a workspace.
func (r Ref) IsPlumbing() bool {
	return r.Namespace == "" && (r.GroupKind == ClusterRoleBindingKind && r.Name == "workspace-admin" ||
		strings.HasPrefix(r.Name, "system:kcp:") || strings.HasPrefix(r.Name, "landfall-") || strings.HasPrefix(r.Name, "landfall:"))
}

// Object is all that is kept of a workload or a Namespace. It has no
// annotations, which can hold Secret data.
type Object struct {
	Revision    workload.Revision
	Labels      map[string]string
	Skip        placement.SkipReason
	Terminating bool
}

// Snapshot is what was read, and what could not be.
type Snapshot struct {
	// Namespace is the one namespace that was read whole, or empty for all.
	Namespace string
	Kinds     catalog.Catalog

	// RecordsOnly is true if the user cannot read Placements or namespaces, so
	// that only records tell where objects run.
	RecordsOnly bool
	Placements  []*scheduling.Placement
	// Objects holds the Namespaces too.
	Objects map[Ref]Object
	Records []*records.Record

	// Bindings are those of every namespace, and of none.
	Bindings []*Binding
	// Accounts says which one a workload's pods use. It may lack a workload that no Binding could name.
	Accounts map[Ref]Account
	// Unchecked names the resources, sorted, that the user may not read enough of for those two to be complete.
	Unchecked []string

	// Read holds what Objects is complete for: single objects, kinds in one
	// namespace (no Name) and kinds in all (no Namespace either). Namespaces count
	// as read only together with their records.
	Read map[Ref]bool
	// Forbidden names the resources that the user may not read, sorted.
	Forbidden []string
	// Behind says why the Snapshot may be out of date. It is empty while all watches run.
	Behind string
}

// Sees reports whether an object would be in Objects if it existed.
func (s *Snapshot) Sees(ref Ref) bool {
	return s.Read[ref] || s.Read[Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace}] || s.Read[Ref{GroupKind: ref.GroupKind}]
}

// Covers reports whether a namespace was read whole.
func (s *Snapshot) Covers(namespace string) bool {
	return s.Namespace == "" || s.Namespace == namespace
}
