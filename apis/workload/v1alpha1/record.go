package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SyncRecord says what became of one object on one target. It is in the
// object's namespace, is written by the target's syncer, and outlives a deleted
// object until the cluster has deleted the copy.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target.name`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.error.reason`
// +kubebuilder:printcolumn:name="Actor",type=string,JSONPath=`.status.error.actor`,priority=1
// +kubebuilder:printcolumn:name="Health",type=string,JSONPath=`.status.health.status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.error.message`
// +kubebuilder:printcolumn:name="Health-Message",type=string,JSONPath=`.status.health.message`,priority=1
type SyncRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the object and the target.
	Spec RecordSpec `json:"spec"`
	// status is the outcome of the last attempt.
	Status RecordStatus `json:"status"`
}

// ClusterSyncRecord says what became of one Namespace on one target. It is
// cluster-scoped, so a failure has a home when the namespace is terminating or gone.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.object.kind`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.object.name`
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=`.spec.target.name`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.error.reason`
// +kubebuilder:printcolumn:name="Actor",type=string,JSONPath=`.status.error.actor`,priority=1
// +kubebuilder:printcolumn:name="Volumes",type=integer,JSONPath=`.status.volumes`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.error.message`
type ClusterSyncRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec names the namespace and the target.
	Spec RecordSpec `json:"spec"`
	// status is the outcome of the last attempt.
	Status RecordStatus `json:"status"`
}

// RecordSpec is what a record is about.
type RecordSpec struct {
	// object is the object in the workspace.
	Object ObjectReference `json:"object"`
	// target is the SyncTarget.
	Target TargetReference `json:"target"`
}

// ObjectReference names an object in a workspace.
type ObjectReference struct {
	// group is the API group; the core group is empty.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// kind is the object's kind.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// namespace is the object's namespace; a Namespace has none.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`
	// name is the object's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// uid tells the object from an earlier one of the same name.
	// +optional
	UID types.UID `json:"uid,omitempty"`
}

// String returns the reference as people read it: "Deployment default/my-app".
func (r ObjectReference) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// TargetReference names a SyncTarget.
type TargetReference struct {
	// name is the target's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// uid tells the target from an earlier one of the same name.
	UID types.UID `json:"uid"`
}

// Revision identifies one version of one object. Compare revisions for
// equality; do not parse them.
type Revision string

// State is where an object stands on a target. It is an open set.
type State string

// The states.
const (
	// StateSynced means that the observed revision is applied.
	StateSynced State = "Synced"
	// StatePending means that the attempt has no result yet. An error shown with it may pass.
	StatePending State = "Pending"
	// StateFailed means that the attempt has failed.
	StateFailed State = "Failed"
	// StateDeleting means that the copy is being deleted.
	StateDeleting State = "Deleting"
	// StateRetained means that a namespace or a PersistentVolumeClaim is no longer wanted on the target, and stays there for its data.
	StateRetained State = "Retained"
	// StateUnknown means that the target has been silent for long. The rest of the record is the last known.
	StateUnknown State = "Unknown"
)

// RecordStatus is the outcome of the last attempt at an object.
type RecordStatus struct {
	// state is Synced, Pending, Failed, Deleting, Retained or Unknown. New states can appear.
	State State `json:"state"`

	// observedRevision is the revision of the object that was last tried.
	// +optional
	ObservedRevision Revision `json:"observedRevision,omitempty"`

	// appliedRevision is the revision that the cluster runs. It is absent if the
	// cluster has no copy, and is older than observedRevision after a refused update.
	// +optional
	AppliedRevision Revision `json:"appliedRevision,omitempty"`

	// appliedDigest lets the syncer see, after a restart, whether the copy was
	// changed on the cluster. It means nothing to others.
	// +optional
	AppliedDigest string `json:"appliedDigest,omitempty"`

	// retryToken is the retry request that a failed attempt answers.
	// +optional
	RetryToken string `json:"retryToken,omitempty"`

	// error is why the attempt failed. It is absent on success.
	// +optional
	Error *SyncError `json:"error,omitempty"`

	// warnings are the cluster's and the syncer's warnings about the last apply, about names that will not resolve, and about how the copy runs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=1024
	Warnings []string `json:"warnings,omitempty"`

	// health says whether the copy is running. It is absent if there is no copy.
	// +optional
	Health *Health `json:"health,omitempty"`

	// onCluster is what the cluster has chosen or made for the copy.
	// +optional
	OnCluster *OnCluster `json:"onCluster,omitempty"`

	// hasRun is true once the copy has been healthy, whatever its health is now. A
	// migration then waits until the new target's copy is healthy too.
	// +optional
	HasRun bool `json:"hasRun,omitempty"`

	// stage is the furthest that the copy has come, for a kind that can be healthy
	// before any controller has seen it. A migration waits until the new target's copy is as far.
	// +optional
	Stage Stage `json:"stage,omitempty"`

	// claimCreated is, for a PersistentVolumeClaim, when the claim was created that
	// the volume was last applied for. That may be an earlier claim of the same name.
	// +optional
	ClaimCreated *metav1.Time `json:"claimCreated,omitempty"`

	// originalNameUID is, for a Namespace that has its own name on the cluster, the UID
	// of its copy there. It is absent if the name is hashed.
	// +optional
	OriginalNameUID types.UID `json:"originalNameUID,omitempty"`

	// volumes is, for a Namespace, how many PersistentVolumeClaims it holds on
	// the cluster, those of StatefulSets and lost ones included.
	// +optional
	Volumes int32 `json:"volumes,omitempty"`

	// volumeClaims lists, for a Namespace, the claims that the cluster must have. One that it lacks is lost.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	VolumeClaims []VolumeClaim `json:"volumeClaims,omitempty"`

	// volumesListed is true if the syncer that counted the volumes has also listed
	// them. Otherwise a loss shows only in their number.
	// +optional
	VolumesListed bool `json:"volumesListed,omitempty"`

	// volumesReleased is true once a Namespace has left the target with its volumes released. They then hold nothing.
	// +optional
	VolumesReleased bool `json:"volumesReleased,omitempty"`

	// placements names, for a Namespace, the Placements that last put it on the target.
	// +optional
	// +listType=atomic
	Placements []string `json:"placements,omitempty"`
}

// VolumeClaim is a PersistentVolumeClaim on a cluster.
type VolumeClaim struct {
	// name is absent if only the number of claims was known.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
	// uid is the claim's on the cluster.
	UID types.UID `json:"uid"`
}

// Stage is how far the cluster's controllers have taken a copy. It is an open set.
type Stage string

// The stages, in order.
const (
	// StageAccepted means that the cluster has the copy.
	StageAccepted Stage = "Accepted"
	// StageObserved means that a controller has written its status.
	StageObserved Stage = "Observed"
	// StageReady means that its status says that it is ready, or gives its address.
	StageReady Stage = "Ready"
)

// HealthStatus is a status of kstatus.
type HealthStatus string

// The statuses of a copy.
const (
	// HealthCurrent means that the copy is running as asked.
	HealthCurrent HealthStatus = "Current"
	// HealthInProgress means that the copy is not running yet.
	HealthInProgress HealthStatus = "InProgress"
	// HealthFailed means that the copy's controller has given up.
	HealthFailed HealthStatus = "Failed"
	// HealthTerminating means that the copy is being deleted.
	HealthTerminating HealthStatus = "Terminating"
	// HealthUnknown means that the copy's status cannot be read.
	HealthUnknown HealthStatus = "Unknown"
)

// HealthReason is the cause of a copy's health. It is an open set.
type HealthReason string

// The causes that Landfall's syncer looks up.
const (
	// HealthReasonPodsRefused means that the cluster refuses the object's pods.
	HealthReasonPodsRefused HealthReason = "PodsRefused"
	// HealthReasonUnschedulable means that no node takes a pod.
	HealthReasonUnschedulable HealthReason = "Unschedulable"
	// HealthReasonImagePullFailed means that a pod cannot pull its image.
	HealthReasonImagePullFailed HealthReason = "ImagePullFailed"
	// HealthReasonContainerFailing means that a container crashes or cannot start.
	HealthReasonContainerFailing HealthReason = "ContainerFailing"
	// HealthReasonClaimUnbound means that a PersistentVolumeClaim gets no volume.
	HealthReasonClaimUnbound HealthReason = "ClaimUnbound"
	// HealthReasonProbeFailing means that a probe keeps a container from being ready, or has it killed.
	HealthReasonProbeFailing HealthReason = "ProbeFailing"
	// HealthReasonMountFailed means that a pod cannot attach or mount a volume.
	HealthReasonMountFailed HealthReason = "MountFailed"
	// HealthReasonPodFailing means that a node cannot set a pod up, or has ended it.
	HealthReasonPodFailing HealthReason = "PodFailing"
	// HealthReasonOutdatedPod means that a StatefulSet has a pod of an earlier revision, which its controller will not replace.
	HealthReasonOutdatedPod HealthReason = "OutdatedPod"
	// HealthReasonRunFailed means that a CronJob's last run has failed, or was refused.
	HealthReasonRunFailed HealthReason = "RunFailed"
	// HealthReasonNoAddress means that a load balancer has no address.
	HealthReasonNoAddress HealthReason = "NoAddress"
	// HealthReasonCannotScale means that an autoscaler cannot find or change its target.
	HealthReasonCannotScale HealthReason = "CannotScale"
	// HealthReasonSuspended means that the copy is as it was asked to be, and is paused or suspended. It is no fault.
	HealthReasonSuspended HealthReason = "Suspended"
	// HealthReasonWaitingForPod means that a PersistentVolumeClaim gets its volume when a pod first uses it. It is no fault.
	HealthReasonWaitingForPod HealthReason = "WaitingForPod"
	// HealthReasonFinished means that a Job has ended, well or badly, and will not run again.
	HealthReasonFinished HealthReason = "Finished"
)

// Health says whether a copy is running.
type Health struct {
	// status is the copy's kstatus: Current, InProgress, Failed, Terminating or Unknown.
	Status HealthStatus `json:"status"`

	// reason is the cause as one word, where one is known, such as ImagePullFailed.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	Reason HealthReason `json:"reason,omitempty"`

	// message is the cause in one line.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
}

// Degraded reports whether something known keeps the copy from running, as
// opposed to its being on the way.
func (h *Health) Degraded() bool {
	return h != nil && h.Status != HealthCurrent && (h.Status == HealthFailed || h.Reason != "")
}

// SyncRecordList is a list of SyncRecords.
//
// +kubebuilder:object:root=true
type SyncRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncRecord `json:"items"`
}

// ClusterSyncRecordList is a list of ClusterSyncRecords.
//
// +kubebuilder:object:root=true
type ClusterSyncRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterSyncRecord `json:"items"`
}
