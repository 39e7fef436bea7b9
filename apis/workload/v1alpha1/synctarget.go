package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// The conditions of a SyncTarget.
const (
	// SyncTargetReady is True while the target can take Placements: its syncer has joined and is heard from.
	SyncTargetReady = "Ready"
	// SyncerReady is True once the target has its access to kcp and its syncer has reported.
	SyncerReady = "SyncerReady"
	// HeartbeatHealthy is True while heartbeats arrive within the hub's grace period.
	HeartbeatHealthy = "HeartbeatHealthy"
)

// SyncTarget is a physical cluster that runs workloads. Only operators see it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Placements",type=integer,JSONPath=`.status.placements`
// +kubebuilder:printcolumn:name="Synced",type=integer,JSONPath=`.status.counts.synced`
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=`.status.counts.pending`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.counts.failed`
// +kubebuilder:printcolumn:name="Unhealthy",type=integer,JSONPath=`.status.unhealthyObjects`
// +kubebuilder:printcolumn:name="Orphaned",type=integer,JSONPath=`.status.orphanedNamespaces`
// +kubebuilder:printcolumn:name="Heartbeat",type=date,JSONPath=`.status.lastSyncerHeartbeatTime`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
type SyncTarget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the operator asks of the target.
	// +optional
	Spec SyncTargetSpec `json:"spec,omitzero"`
	// status is what the hub and the syncer see.
	// +optional
	Status SyncTargetStatus `json:"status,omitzero"`
}

// SyncTargetSpec is what the operator asks of a target.
type SyncTargetSpec struct {
	// unschedulable keeps new Placements off the target. Those on it stay.
	// +optional
	Unschedulable bool `json:"unschedulable,omitempty"`

	// evictAfter is when the target's Placements start to move to other targets.
	// +optional
	EvictAfter *metav1.Time `json:"evictAfter,omitempty"`

	// paused stops every change to the cluster, deletes included, for an upgrade
	// or a restore. Edits stay pending, and no Placement moves onto the target or
	// fails over from it.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// resources lists the kinds that the target syncs. "landfall join" sets it,
	// since a kind also needs a schema in kcp and rights on the cluster. Removing
	// a kind deletes no copy.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Resources []GroupResource `json:"resources,omitempty"`

	// namespaces holds the naming and the guardrails of every namespace that the syncer creates.
	// +optional
	Namespaces NamespacePolicy `json:"namespaces,omitzero"`

	// healthRules say when the copies of a custom kind are healthy, in place of their conditions.
	// +optional
	// +listType=map
	// +listMapKey=group
	// +listMapKey=kind
	// +kubebuilder:validation:MaxItems=256
	HealthRules []HealthRule `json:"healthRules,omitempty"`

	// podMirrors is Enabled, the default, or Disabled. It says whether workspaces
	// get read-only mirrors of their pods, ReplicaSets and pods' Events.
	// +optional
	PodMirrors PodMirrors `json:"podMirrors,omitempty"`

	// supportedAPIExports is accepted for manifests written for kcp's original
	// API, and has no effect. See resources.
	// +optional
	// +listType=atomic
	SupportedAPIExports []APIExportReference `json:"supportedAPIExports,omitempty"`

	// cells is accepted for manifests written for kcp's original API, and has no effect.
	// +optional
	Cells map[string]string `json:"cells,omitempty"`
}

// PodMirrors says whether a target mirrors pods.
//
// +kubebuilder:validation:Enum=Enabled;Disabled
type PodMirrors string

// The values of PodMirrors.
const (
	// PodMirrorsEnabled is the default.
	PodMirrorsEnabled PodMirrors = "Enabled"
	// PodMirrorsDisabled also removes the mirrors that there are.
	PodMirrorsDisabled PodMirrors = "Disabled"
)

// HealthRule judges one kind by expressions in CEL, which can read metadata, spec and status. The
// first that is true decides, of inProgress, failed and current. If none is, the copy is in progress.
type HealthRule struct {
	// group is the kind's API group.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Group string `json:"group"`
	// kind is the kind's name, such as Certificate.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// inProgress is true while the copy is on its way.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	InProgress string `json:"inProgress,omitempty"`
	// failed is true if its controller has given up.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Failed string `json:"failed,omitempty"`
	// current is true while it runs.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Current string `json:"current"`
	// message gives the cause, as a string, of a copy that is not current.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Message string `json:"message,omitempty"`
}

// GroupResource names a resource.
type GroupResource struct {
	// group is the API group; the core group is empty.
	// +optional
	Group string `json:"group,omitempty"`
	// resource is the plural name, in lower case.
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	Resource string `json:"resource"`
}

// APIExportReference names an APIExport.
type APIExportReference struct {
	// path is the export's workspace.
	// +optional
	Path string `json:"path,omitempty"`
	// export is the export's name.
	Export string `json:"export"`
}

// NamespacePolicy is what the operator imposes on tenants' namespaces on the cluster.
type NamespacePolicy struct {
	// naming is Hashed, the default, or Original. It says what a new namespace is
	// called on the cluster. One that has a copy keeps that copy's name.
	// +optional
	Naming NamespaceNaming `json:"naming,omitempty"`

	// reserved lists further names that no workspace can take under Original, and
	// that are hashed. A * stands for any characters.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[-a-z0-9*]+$`
	Reserved []string `json:"reserved,omitempty"`

	// labels are set on each namespace, for example its PodSecurity level. A
	// tenant's own namespace labels reach the cluster only under other keys.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// objects are ResourceQuotas, LimitRanges and NetworkPolicies that each
	// namespace gets before any workload.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Objects []GuardrailObject `json:"objects,omitempty"`

	// maxPerWorkspace is how many namespaces one workspace can have on the
	// cluster. Zero means no limit. Lowering it deletes nothing.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxPerWorkspace int32 `json:"maxPerWorkspace,omitempty"`
}

// NamespaceNaming says what namespaces are called on a cluster.
//
// +kubebuilder:validation:Enum=Hashed;Original
type NamespaceNaming string

// The values of NamespaceNaming.
const (
	// NamingHashed gives each namespace a name that no other workspace can want.
	NamingHashed NamespaceNaming = "Hashed"
	// NamingOriginal runs a namespace under its own name or not at all, unless that name is reserved.
	NamingOriginal NamespaceNaming = "Original"
)

// GuardrailObject is the manifest of an object that each namespace gets.
//
// +kubebuilder:validation:XValidation:rule="self.apiVersion == (self.kind == 'NetworkPolicy' ? 'networking.k8s.io/v1' : 'v1')",message="apiVersion does not match kind"
type GuardrailObject struct {
	// apiVersion is v1, or networking.k8s.io/v1 for a NetworkPolicy.
	// +kubebuilder:validation:MaxLength=64
	APIVersion string `json:"apiVersion"`
	// kind is ResourceQuota, LimitRange or NetworkPolicy.
	// +kubebuilder:validation:Enum=ResourceQuota;LimitRange;NetworkPolicy
	Kind string `json:"kind"`
	// metadata holds the object's name.
	Metadata GuardrailMetadata `json:"metadata"`
	// spec is the object's spec.
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec runtime.RawExtension `json:"spec"`
}

// GuardrailMetadata is the metadata of a GuardrailObject.
type GuardrailMetadata struct {
	// name is the object's name in each namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// labels are the object's labels.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// annotations are the object's annotations.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// SyncTargetStatus is what the hub and the syncer see of a target.
type SyncTargetStatus struct {
	// conditions are Ready, SyncerReady and HeartbeatHealthy, as the hub judges them.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// clusterUID is the UID of the namespace kube-system on the target's cluster.
	// "landfall join" sets it, or else the first syncer. A syncer refuses any other
	// cluster, until "landfall join --replace-cluster" records that one.
	// +optional
	ClusterUID types.UID `json:"clusterUID,omitempty"`

	// lastSyncerHeartbeatTime is when the syncer last reached both its cluster and
	// kcp, by its own clock.
	// +optional
	LastSyncerHeartbeatTime *metav1.Time `json:"lastSyncerHeartbeatTime,omitempty"`

	// silentSince is the last heartbeat of a target that the hub has found silent.
	// It is absent while heartbeats arrive, and before the first.
	// +optional
	SilentSince *metav1.Time `json:"silentSince,omitempty"`

	// syncedResources says, for each of spec.resources, whether the cluster serves it.
	// +optional
	// +listType=atomic
	SyncedResources []SyncedResource `json:"syncedResources,omitempty"`

	// requestKinds lists the kinds of request that the syncer answers, such as LogRequest.
	// +optional
	// +listType=atomic
	RequestKinds []string `json:"requestKinds,omitempty"`

	// orphanedNamespaces counts the namespaces on the cluster whose workspace the
	// syncer cannot see, or that are retained with no Placement left on the target.
	// "landfall prune" removes those that no Placement accounts for.
	// +optional
	OrphanedNamespaces *int32 `json:"orphanedNamespaces,omitempty"`

	// unreachableShards lists the kcp shards that the syncer has been unable to
	// watch for some time. Their Placements are not Ready.
	// +optional
	// +listType=atomic
	UnreachableShards []string `json:"unreachableShards,omitempty"`

	// unseenWorkspaces lists the logical clusters that have copies on the cluster and
	// that the syncer has been unable to read, or to write records in, for some time.
	// Their Placements are not Ready.
	// +optional
	// +listType=atomic
	UnseenWorkspaces []string `json:"unseenWorkspaces,omitempty"`

	// blockedWorkspaces lists those of unseenWorkspaces in which the cause lies. The target stays Ready for the others.
	// +optional
	// +listType=atomic
	BlockedWorkspaces []BlockedWorkspace `json:"blockedWorkspaces,omitempty"`

	// heldWorkspaces lists the logical clusters whose work waits because they have as many
	// slow requests in flight as the syncer allows. Their Placements are not Ready.
	// +optional
	// +listType=atomic
	HeldWorkspaces []string `json:"heldWorkspaces,omitempty"`

	// placements counts the Placements on the target, in any role.
	// +optional
	Placements *int32 `json:"placements,omitempty"`

	// counts tallies the objects of every workspace on the target.
	// +optional
	Counts *Counts `json:"counts,omitempty"`

	// unhealthyObjects counts the copies that something known keeps from running.
	// While the target is silent, it is the last known.
	// +optional
	UnhealthyObjects *int32 `json:"unhealthyObjects,omitempty"`

	// errorsByReason counts the target's errors, commonest first. Beyond 32
	// reasons, the rest count as Unknown.
	// +optional
	// +listType=atomic
	ErrorsByReason []ReasonCount `json:"errorsByReason,omitempty"`

	// message sums the target up in one line.
	// +optional
	Message string `json:"message,omitempty"`
}

// ResourceState says whether a cluster serves a resource. It is an open set.
type ResourceState string

// The states of a resource.
const (
	// ResourceAccepted means that the syncer watches the resource on the cluster.
	ResourceAccepted ResourceState = "Accepted"
	// ResourcePending means that the resource has no schema in kcp, or that the syncer cannot watch it.
	ResourcePending ResourceState = "Pending"
	// ResourceIncompatible means that the cluster does not serve the resource in the version that kcp has.
	ResourceIncompatible ResourceState = "Incompatible"
)

// SyncedResource says whether the cluster serves one resource.
type SyncedResource struct {
	GroupResource `json:",inline"`
	// versions holds the version that is synced.
	// +optional
	// +listType=atomic
	Versions []string `json:"versions,omitempty"`
	// state is Accepted, Pending or Incompatible.
	State ResourceState `json:"state"`
}

// SyncTargetList is a list of SyncTargets.
//
// +kubebuilder:object:root=true
type SyncTargetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SyncTarget `json:"items"`
}

// BlockedWorkspace is one whose own content or rules keep the syncer from its work there.
type BlockedWorkspace struct {
	// name is that of the logical cluster.
	Name string `json:"name"`

	// unlistable is a resource whose objects kcp cannot list there. Without
	// it, the cause is that a quota, a policy or a webhook refuses records.
	// +optional
	Unlistable string `json:"unlistable,omitempty"`
}
