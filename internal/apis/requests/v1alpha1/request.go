package v1alpha1

import "k8s.io/apimachinery/pkg/types"

// RequestSpec is what every request says.
type RequestSpec struct {
	// target names the SyncTarget that is asked. It defaults to the one from
	// which the namespace's objects have their status.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Target string `json:"target,omitempty"`
}

// PodChoice names some pods of the request's namespace.
type PodChoice struct {
	// object is a pod, or something that has made pods.
	// +optional
	Object *Object `json:"object,omitempty"`
	// selector is a label selector, as kubectl takes it. It counts if there is no object.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Selector string `json:"selector,omitempty"`
}

// IsPod reports whether it names one pod.
func (c PodChoice) IsPod() bool {
	return c.Object != nil && c.Object.Group == "" && c.Object.Kind == "Pod"
}

// Object names an object of the request's namespace.
type Object struct {
	// group is the API group; the core group is empty.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group,omitempty"`
	// kind is the object's kind.
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// name is the object's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Phase is how far a request has come. It is empty until someone has answered.
type Phase string

// The phases.
const (
	// PhaseAccepted means that the syncer has chosen what to delete.
	PhaseAccepted Phase = "Accepted"
	// PhaseSucceeded means that the request is done.
	PhaseSucceeded Phase = "Succeeded"
	// PhaseFailed means that it is not, and will not be.
	PhaseFailed Phase = "Failed"
)

// Reason is why a request has failed. It is an open set, which includes the reasons of records and Placements.
type Reason string

// The reasons that only requests have.
const (
	// ReasonNotFound means that nothing of the namespace's is as the request says.
	ReasonNotFound Reason = "NotFound"
	// ReasonNotPlaced means that the namespace is not on the target that was asked, or on any.
	ReasonNotPlaced Reason = "NotPlaced"
	// ReasonNotSupported means that the target's syncer answers no request of the kind.
	ReasonNotSupported Reason = "NotSupported"
	// ReasonExpired means that the syncer has seen the request too late.
	ReasonExpired Reason = "Expired"
)

// RequestStatus is the answer. No tenant can write it.
type RequestStatus struct {
	// phase is Accepted, Succeeded or Failed.
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// reason is why it has failed, as one word.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// message is the cause of a failure, or a remark on a success.
	// +optional
	Message string `json:"message,omitempty"`
	// deletes lists what the request deletes on the cluster. It is stored first, so
	// that a syncer which starts again deletes no successor of the same name.
	// +optional
	// +listType=atomic
	Deletes []Deletion `json:"deletes,omitempty"`
	// acceptedBy names the target on which they are.
	// +optional
	AcceptedBy string `json:"acceptedBy,omitempty"`
	// sealed is the logs or the results of a check, encrypted for spec.publicKey.
	// +optional
	Sealed []byte `json:"sealed,omitempty"`
}

// Deletion is one object on a cluster.
type Deletion struct {
	// name is the object's.
	Name string `json:"name"`
	// uid is the object's.
	UID types.UID `json:"uid"`
}

// IsFinal reports whether the answer is complete.
func (s *RequestStatus) IsFinal() bool { return s.Phase == PhaseSucceeded || s.Phase == PhaseFailed }
