package v1alpha1

// OnCluster is what a cluster has chosen or made for a copy.
type OnCluster struct {
	// nodePorts are a Service's.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	NodePorts []NodePort `json:"nodePorts,omitempty"`

	// storageClassName is a PersistentVolumeClaim's.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	StorageClassName string `json:"storageClassName,omitempty"`

	// runs are a CronJob's last, newest first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5
	Runs []Run `json:"runs,omitempty"`

	// claims are those of a StatefulSet's templates, by name.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Claims []MadeClaim `json:"claims,omitempty"`

	// outdatedPod is the pod of an earlier revision that is in a StatefulSet's way.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	OutdatedPod string `json:"outdatedPod,omitempty"`

	// quotas are those that the operator imposes on a Namespace, by name. Their use can be some seconds old.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Quotas []Quota `json:"quotas,omitempty"`
}

// Quota is a ResourceQuota among a target's guardrails, in one namespace.
type Quota struct {
	// name is the ResourceQuota's, as the cluster's refusals give it.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// scopes, if there are any, limit it to the objects that meet them all, such as "PriorityClass In (high)".
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=256
	Scopes []string `json:"scopes,omitempty"`
	// resources are those that it limits, by name.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	Resources []QuotaResource `json:"resources,omitempty"`
}

// QuotaResource is one limit of a Quota.
type QuotaResource struct {
	// name is the resource's, such as requests.cpu.
	Name string `json:"name"`
	// hard is the limit, as a quantity.
	Hard string `json:"hard"`
	// used is absent until the cluster has counted it.
	// +optional
	Used string `json:"used,omitempty"`
	// full is true if used has reached hard.
	// +optional
	Full bool `json:"full,omitempty"`
}

// NodePort is where every node takes a Service's port.
type NodePort struct {
	// port is the Service's.
	Port int32 `json:"port"`
	// protocol is TCP, UDP or SCTP.
	// +kubebuilder:validation:MaxLength=16
	Protocol string `json:"protocol"`
	// nodePort is the nodes'.
	NodePort int32 `json:"nodePort"`
}

// Run is a Job that a CronJob has made.
type Run struct {
	// name is the Job's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// phase is Active, Succeeded or Failed.
	Phase RunPhase `json:"phase"`
}

// RunPhase is where a run stands. It is an open set.
type RunPhase string

// The phases of a run.
const (
	// RunActive means that the run has not ended.
	RunActive RunPhase = "Active"
	// RunSucceeded means that the run is complete.
	RunSucceeded RunPhase = "Succeeded"
	// RunFailed means that the run has failed, or was deleted before it had succeeded.
	RunFailed RunPhase = "Failed"
)

// MadeClaim is a PersistentVolumeClaim that a StatefulSet has made.
type MadeClaim struct {
	// name is the claim's.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// bound is true once it has a volume.
	Bound bool `json:"bound"`
}
