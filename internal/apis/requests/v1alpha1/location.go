package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LocationRequest asks the hub which Locations this workspace's Placements may select. "kubectl placement locations" makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type LocationRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is the answer.
	// +optional
	Status LocationRequestStatus `json:"status,omitzero"`
}

// TargetName implements Request. No target is asked.
func (*LocationRequest) TargetName() string { return "" }

// Answer implements Request.
func (r *LocationRequest) Answer() *RequestStatus { return &r.Status.RequestStatus }

// LocationRequestStatus is the hub's answer. A success has a message if the list may be incomplete.
type LocationRequestStatus struct {
	RequestStatus `json:",inline"`

	// locations has the provider workspace's first, and then those of each location workspace, by name.
	// +optional
	// +listType=atomic
	Locations []Location `json:"locations,omitempty"`
}

// Location is all that a tenant may know of one. It says nothing of which targets that holds.
type Location struct {
	// workspace is the path of its workspace, as a Placement's spec.locationWorkspace takes it.
	Workspace string `json:"workspace"`
	// name is the Location's.
	Name string `json:"name"`
	// labels are what a Placement selects it by.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// description is the operator's.
	// +optional
	Description string `json:"description,omitempty"`
	// available is true if one of its targets can take a new Placement.
	Available bool `json:"available"`
}

// LocationRequestList is a list of LocationRequests.
//
// +kubebuilder:object:root=true
type LocationRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []LocationRequest `json:"items"`
}
