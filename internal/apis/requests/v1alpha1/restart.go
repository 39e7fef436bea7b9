package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RestartRequest asks that pods be deleted, for their controller to replace. "kubectl placement restart" makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type RestartRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec RestartRequestSpec `json:"spec"`
	// status is the answer.
	// +optional
	Status RequestStatus `json:"status,omitzero"`
}

// TargetName implements Request.
func (r *RestartRequest) TargetName() string { return r.Spec.Target }

// Answer implements Request.
func (r *RestartRequest) Answer() *RequestStatus { return &r.Status }

// RestartRequestSpec names a pod, or else a workload or a selector, of whose pods those that are not ready are deleted.
type RestartRequestSpec struct {
	RequestSpec `json:",inline"`
	PodChoice   `json:",inline"`
}

// RestartRequestList is a list of RestartRequests.
//
// +kubebuilder:object:root=true
type RestartRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RestartRequest `json:"items"`
}
