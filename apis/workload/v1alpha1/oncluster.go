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
