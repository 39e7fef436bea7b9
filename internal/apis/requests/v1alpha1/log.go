package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LogRequest asks for the logs of pods. "kubectl placement logs" makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type LogRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the question.
	Spec LogRequestSpec `json:"spec"`
	// status is the answer.
	// +optional
	Status RequestStatus `json:"status,omitzero"`
}

// TargetName implements Request.
func (r *LogRequest) TargetName() string { return r.Spec.Target }

// Answer implements Request.
func (r *LogRequest) Answer() *RequestStatus { return &r.Status }

// LogRequestSpec says which logs.
type LogRequestSpec struct {
	RequestSpec `json:",inline"`
	PodChoice   `json:",inline"`

	// publicKey is an X25519 key. The answer is encrypted for it, so that only whoever has asked can read it.
	// +kubebuilder:validation:MaxLength=64
	PublicKey []byte `json:"publicKey"`

	// onePod takes one of a selector's pods, as is always done for an object's.
	// +optional
	OnePod bool `json:"onePod,omitempty"`
	// container defaults to one that is failing, and else to the pod's default.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container,omitempty"`
	// allContainers takes each one that has started.
	// +optional
	AllContainers bool `json:"allContainers,omitempty"`
	// previous asks for the container's run before this one. It defaults to whether that has crashed.
	// +optional
	Previous *bool `json:"previous,omitempty"`
	// tailLines is the most lines of each container.
	// +optional
	// +kubebuilder:validation:Minimum=0
	TailLines *int64 `json:"tailLines,omitempty"`
	// sinceSeconds is the age of the oldest line.
	// +optional
	// +kubebuilder:validation:Minimum=1
	SinceSeconds *int64 `json:"sinceSeconds,omitempty"`
	// after says where earlier answers have ended.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	After []LogCursor `json:"after,omitempty"`
}

// LogCursor is a place in a container's log.
type LogCursor struct {
	// pod is the pod's name.
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod"`
	// container is the container's name.
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container"`
	// restarts is the container's count.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`
	// unixNano is the time of the last line, by the node's clock, or zero if there was none.
	UnixNano int64 `json:"unixNano"`
}

// LogRequestList is a list of LogRequests.
//
// +kubebuilder:object:root=true
type LogRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []LogRequest `json:"items"`
}

// IsOfSameContainer reports whether two cursors are.
func (c LogCursor) IsOfSameContainer(other LogCursor) bool {
	return c.Pod == other.Pod && c.Container == other.Container
}
