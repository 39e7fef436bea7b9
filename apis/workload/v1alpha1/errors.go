package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxMessageBytes is the longest that a message or a warning can be.
const MaxMessageBytes = 1024

// Reason is the cause of a failure. It is an open set.
type Reason string

// The reasons that Landfall's syncer reports.
const (
	// ReasonInvalid means that the object fails validation or typing on the cluster.
	ReasonInvalid Reason = "Invalid"
	// ReasonImmutable means that the edit changes an immutable field.
	ReasonImmutable Reason = "Immutable"
	// ReasonTooLarge means that the object is over the cluster's size limit.
	ReasonTooLarge Reason = "TooLarge"
	// ReasonAdmissionDenied means that a webhook, a policy or a built-in admission plugin refuses it.
	ReasonAdmissionDenied Reason = "AdmissionDenied"
	// ReasonQuotaExceeded means that a quota is full.
	ReasonQuotaExceeded Reason = "QuotaExceeded"
	// ReasonConflict means that a port, an address or the object's name is taken.
	ReasonConflict Reason = "Conflict"
	// ReasonAdmissionUnavailable means that a webhook cannot be called or a policy is misconfigured.
	ReasonAdmissionUnavailable Reason = "AdmissionUnavailable"
	// ReasonForbidden means that the syncer's own credentials or rights fall short.
	ReasonForbidden Reason = "Forbidden"
	// ReasonAPINotServed means that the target does not serve the kind.
	ReasonAPINotServed Reason = "APINotServed"
	// ReasonNamespaceUnavailable means that the namespace cannot be created on the cluster, or is terminating.
	ReasonNamespaceUnavailable Reason = "NamespaceUnavailable"
	// ReasonVolumesHeld means that the namespace's volumes are on another target, and are not released.
	ReasonVolumesHeld Reason = "VolumesHeld"
	// ReasonVolumeLost means that a volume claim has gone from the cluster, though its tenant has not deleted it.
	ReasonVolumeLost Reason = "VolumeLost"
	// ReasonTargetUnavailable means a timeout, overload or a lost connection.
	ReasonTargetUnavailable Reason = "TargetUnavailable"
	// ReasonUnknown is any other cause.
	ReasonUnknown Reason = "Unknown"
)

// Operation is what the syncer was doing when it failed.
type Operation string

// The operations.
const (
	// OperationCreate means that the cluster has no copy.
	OperationCreate Operation = "Create"
	// OperationUpdate means that the cluster keeps the copy it had.
	OperationUpdate Operation = "Update"
	// OperationDelete means that the copy is still on the cluster.
	OperationDelete Operation = "Delete"
	// OperationReportStatus means that the copy is applied, but its status cannot be copied back.
	OperationReportStatus Operation = "ReportStatus"
)

// Actor is who must act on a failure.
type Actor string

// The actors.
const (
	// ActorUser is the owner of the object.
	ActorUser Actor = "User"
	// ActorOperator is the operator of the target.
	ActorOperator Actor = "Operator"
	// ActorNone means that the failure should pass by itself.
	ActorNone Actor = "None"
)

// RetryPolicy is when a failed object is tried again.
type RetryPolicy string

// The retry policies.
const (
	// RetryPaused waits for an edit or a requested retry, apart from a rare recheck.
	RetryPaused RetryPolicy = "Paused"
	// RetryBackoff tries again at growing intervals.
	RetryBackoff RetryPolicy = "Backoff"
)

// SyncError is why an object could not be synced.
type SyncError struct {
	// operation is what failed: Create, Update, Delete or ReportStatus.
	Operation Operation `json:"operation"`

	// reason is the cause as one word, such as Invalid or QuotaExceeded. New
	// reasons can appear.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Reason Reason `json:"reason"`

	// actor is who must act: User, Operator or None.
	Actor Actor `json:"actor"`

	// retry is Paused if the next attempt waits for an edit or a requested
	// retry, and Backoff if it comes by itself.
	Retry RetryPolicy `json:"retry"`

	// refuser names the webhook, policy or quota that refused the object, if one did.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Refuser string `json:"refuser,omitempty"`

	// message is the cause in one line. It uses your names, and holds no Secret value.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message"`

	// causes lists the fields at fault, where the cluster names them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Causes []Cause `json:"causes,omitempty"`

	// since is when the object began to fail for this reason.
	Since metav1.Time `json:"since"`
}

// Cause is one field at fault.
type Cause struct {
	// field is the path of the field, such as spec.selector.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field,omitempty"`

	// type is the kind of fault, such as FieldValueRequired.
	// +optional
	Type metav1.CauseType `json:"type,omitempty"`

	// message says what is wrong with the field.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}

// Counts tallies pairs of an object and a target. A namespace is an object too.
type Counts struct {
	// total is the sum of the other three counts.
	Total int32 `json:"total"`
	// synced counts those whose current revision is applied.
	Synced int32 `json:"synced"`
	// pending counts those whose current attempt has no result yet.
	Pending int32 `json:"pending"`
	// failed counts those whose current attempt has failed.
	Failed int32 `json:"failed"`
}

// ReasonCount is how many errors have one reason.
type ReasonCount struct {
	// reason is the cause that they share.
	Reason Reason `json:"reason"`
	// count is how many there are.
	Count int32 `json:"count"`
}
