package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// RetryAnnotation on a Placement asks for one more attempt at each failed
// object whenever its value changes.
const RetryAnnotation = "scheduling.kcp.io/retry"

// Placement puts namespaces of this workspace on a cluster, and reports what
// became of every object in them.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Targets",type=string,JSONPath=`.status.display.targets`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Healthy",type=string,JSONPath=`.status.conditions[?(@.type=="Healthy")].status`
// +kubebuilder:printcolumn:name="Synced",type=string,JSONPath=`.status.display.synced`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.counts.failed`
// +kubebuilder:printcolumn:name="Location",type=string,JSONPath=`.status.selectedLocation.locationName`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[0].message`
type Placement struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which namespaces go where.
	// +optional
	Spec PlacementSpec `json:"spec,omitzero"`
	// status says what became of them. Only the hub writes it.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status PlacementStatus `json:"status,omitzero"`
}

// PlacementSpec says which namespaces go where.
type PlacementSpec struct {
	// locationSelectors select Locations by label; any of them may match. Without
	// one, every Location matches. The Placement goes to one target of those Locations.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	LocationSelectors []metav1.LabelSelector `json:"locationSelectors,omitempty"`

	// locationResource is the kind of a Location's instances. Only the default is supported.
	// +optional
	// +kubebuilder:default={group: "workload.kcp.io", version: "v1alpha1", resource: "synctargets"}
	LocationResource GroupVersionResource `json:"locationResource,omitzero"`

	// namespaceSelector selects this workspace's namespaces by label. Without it,
	// all but kcp's own kube-system are selected. It can be 4 KiB long.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// locationWorkspace is the path of the workspace that holds the Locations. The
	// default is the provider workspace. Another one must be bound first, with
	// "kubectl placement bind --location-workspace".
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(:[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	LocationWorkspace string `json:"locationWorkspace,omitempty"`
}

// PlacementPhase is the coarse state of a Placement.
type PlacementPhase string

// The phases.
const (
	// PlacementPending means that no target is chosen.
	PlacementPending PlacementPhase = "Pending"
	// PlacementBound means that a target is chosen and a namespace is selected.
	PlacementBound PlacementPhase = "Bound"
	// PlacementUnbound means that a target is chosen but no namespace is selected.
	PlacementUnbound PlacementPhase = "Unbound"
)

// PlacementStatus says what became of a Placement's objects.
type PlacementStatus struct {
	// observedGeneration is the generation of the spec that this status answers.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// phase is Pending until a target is chosen, then Bound, or Unbound while no
	// namespace is selected.
	// +optional
	Phase PlacementPhase `json:"phase,omitempty"`

	// selectedLocation is the Location of the Active target.
	// +optional
	SelectedLocation *LocationReference `json:"selectedLocation,omitempty"`

	// namespaceSelector is the selector in force: the last valid one of the spec.
	// Syncers follow it, and not the spec. While it is absent, nothing is placed.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// counts tallies the objects on the Active target.
	// +optional
	Counts *workload.Counts `json:"counts,omitempty"`

	// conditions are Ready, Scheduled, Synced, Healthy, Stalled and Reconciling,
	// for the Active target, and, while they apply, Migrating, VolumesRetained and
	// Warning. The first, which is Ready or Warning, has the most pressing message.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// targets has one entry for each SyncTarget that holds copies: the Active one
	// first, and others during a migration.
	// +optional
	// +listType=atomic
	Targets []TargetStatus `json:"targets,omitempty"`

	// display holds text for the columns of "kubectl get". Programs should read
	// the other fields.
	// +optional
	Display Display `json:"display,omitzero"`
}

// LocationReference names a Location.
type LocationReference struct {
	// path is the Location's workspace.
	Path string `json:"path"`
	// locationName is the Location's name.
	LocationName string `json:"locationName"`
}

// Display is text for the columns of "kubectl get".
type Display struct {
	// targets joins the targets' names.
	// +optional
	Targets string `json:"targets,omitempty"`
	// synced is the synced count over the total.
	// +optional
	Synced string `json:"synced,omitempty"`
}

// Role is what a target does for a Placement. It is an open set.
type Role string

// The roles.
const (
	// RoleActive is the target that the Placement is scheduled on.
	RoleActive Role = "Active"
	// RoleDraining is a former Active target that keeps its copies, and keeps them up to date, for now.
	RoleDraining Role = "Draining"
	// RoleRemoving is a target that is deleting its copies.
	RoleRemoving Role = "Removing"
)

// TargetStatus is a Placement's state on one target.
type TargetStatus struct {
	// name is the SyncTarget's name.
	Name string `json:"name"`

	// uid tells the target from an earlier one of the same name.
	UID types.UID `json:"uid"`

	// role is Active, Draining (keeps its copies for now) or Removing (is deleting them).
	Role Role `json:"role"`

	// counts tallies the objects on this target.
	Counts workload.Counts `json:"counts"`

	// conditions are Reachable, Synced and Healthy.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// errorSummary counts every error on this target. It is absent when there is none.
	// +optional
	ErrorSummary *ErrorSummary `json:"errorSummary,omitempty"`

	// errors lists up to 10 errors, in a stable order and varied by reason.
	// "kubectl get syncrecords" has them all.
	// +optional
	// +listType=atomic
	Errors []ObjectError `json:"errors,omitempty"`
}

// ErrorSummary counts the errors on one target, stale ones included.
type ErrorSummary struct {
	// totalCount is the exact number of errors.
	TotalCount int32 `json:"totalCount"`
	// truncated is true when errors does not list them all.
	Truncated bool `json:"truncated"`
	// errorCountAfterTruncation is how many errors lists.
	ErrorCountAfterTruncation int32 `json:"errorCountAfterTruncation"`
	// byReason counts all the errors by reason, in the reasons' alphabetical order.
	// +listType=atomic
	ByReason []workload.ReasonCount `json:"byReason"`
}

// ObjectError is why one object is not synced.
type ObjectError struct {
	// object is the object in this workspace.
	Object workload.ObjectReference `json:"object"`
	// operation is what failed: Create, Update, Delete or ReportStatus. After a
	// failed Update the cluster still runs an older revision.
	Operation workload.Operation `json:"operation"`
	// reason is the cause as one word, such as Invalid. New reasons can appear.
	Reason workload.Reason `json:"reason"`
	// actor is who must act: User, Operator or None.
	Actor workload.Actor `json:"actor"`
	// message is the cause in one line.
	Message string `json:"message"`
	// since is when the object began to fail for this reason.
	Since metav1.Time `json:"since"`
	// stale is true when the error is from an earlier attempt, or the target is
	// silent. A stale error counts as pending.
	// +optional
	Stale bool `json:"stale,omitempty"`
}

// PlacementList is a list of Placements.
//
// +kubebuilder:object:root=true
type PlacementList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Placement `json:"items"`
}
