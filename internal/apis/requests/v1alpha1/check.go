package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CheckRequest asks what a cluster would make of some objects. "kubectl placement check" makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type CheckRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec CheckRequestSpec `json:"spec"`
	// status is the answer.
	// +optional
	Status RequestStatus `json:"status,omitzero"`
}

// TargetName implements Request.
func (r *CheckRequest) TargetName() string { return r.Spec.Target }

// Answer implements Request.
func (r *CheckRequest) Answer() *RequestStatus { return &r.Status }

// CheckRequestSpec holds the objects of one namespace.
type CheckRequestSpec struct {
	RequestSpec `json:",inline"`

	// namespace is that of the objects. It defaults to the request's own. Any other must not exist yet.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
	// labels are added to those of that namespace, and so can choose other Placements.
	// +optional
	// +kubebuilder:validation:MaxProperties=2000
	Labels map[string]string `json:"labels,omitempty"`

	// publicKey is an X25519 key. The answer is encrypted for it.
	// +kubebuilder:validation:MaxLength=64
	PublicKey []byte `json:"publicKey"`
	// sealed is the objects, encrypted for the syncer. Without it, the answer is the syncer's key.
	// +optional
	// +kubebuilder:validation:MaxLength=1048576
	Sealed []byte `json:"sealed,omitempty"`
}

// CheckRequestList is a list of CheckRequests.
//
// +kubebuilder:object:root=true
type CheckRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CheckRequest `json:"items"`
}
