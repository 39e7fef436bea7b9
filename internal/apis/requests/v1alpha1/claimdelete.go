package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClaimDeleteRequest asks that a StatefulSet's claim be deleted, which destroys its volume. "kubectl placement delete" makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type ClaimDeleteRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec ClaimDeleteRequestSpec `json:"spec"`
	// status is the answer.
	// +optional
	Status RequestStatus `json:"status,omitzero"`
}

// TargetName implements Request.
func (r *ClaimDeleteRequest) TargetName() string { return r.Spec.Target }

// Answer implements Request.
func (r *ClaimDeleteRequest) Answer() *RequestStatus { return &r.Status }

// ClaimDeleteRequestSpec names the claim.
type ClaimDeleteRequestSpec struct {
	RequestSpec `json:",inline"`
	// claim is the name of a PersistentVolumeClaim that a StatefulSet has made.
	// +kubebuilder:validation:MaxLength=253
	Claim string `json:"claim"`
}

// ClaimDeleteRequestList is a list of ClaimDeleteRequests.
//
// +kubebuilder:object:root=true
type ClaimDeleteRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClaimDeleteRequest `json:"items"`
}
