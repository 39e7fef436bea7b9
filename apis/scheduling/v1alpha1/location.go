package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Location is a set of SyncTargets that Placements can select by its labels.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.availableInstances`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.status.instances`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Location struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which targets the Location holds.
	// +optional
	Spec LocationSpec `json:"spec,omitzero"`
	// status counts them.
	// +optional
	Status LocationStatus `json:"status,omitzero"`
}

// LocationSpec says which targets a Location holds.
type LocationSpec struct {
	// resource is the kind of the Location's instances. Only the default is supported.
	// +optional
	// +kubebuilder:default={group: "workload.kcp.io", version: "v1alpha1", resource: "synctargets"}
	Resource GroupVersionResource `json:"resource,omitzero"`

	// description is for people.
	// +optional
	Description string `json:"description,omitempty"`

	// availableSelectorLabels documents the labels that Placements can select. It has no effect.
	// +optional
	// +listType=atomic
	AvailableSelectorLabels []AvailableSelectorLabel `json:"availableSelectorLabels,omitempty"`

	// instanceSelector selects SyncTargets of the provider workspace by label.
	// Without it the Location holds them all.
	// +optional
	InstanceSelector *metav1.LabelSelector `json:"instanceSelector,omitempty"`
}

// GroupVersionResource names the resource that a Location holds.
//
// +kubebuilder:validation:XValidation:rule="has(self.group) && self.group == 'workload.kcp.io' && self.version == 'v1alpha1' && self.resource == 'synctargets'",message="only the resource synctargets of workload.kcp.io/v1alpha1 is supported"
type GroupVersionResource struct {
	// group is workload.kcp.io.
	// +optional
	Group string `json:"group,omitempty"`
	// version is v1alpha1.
	Version string `json:"version"`
	// resource is synctargets.
	Resource string `json:"resource"`
}

// AvailableSelectorLabel documents one label of a Location.
type AvailableSelectorLabel struct {
	// key is the label's key.
	Key string `json:"key"`
	// values are the values that it can have.
	// +listType=atomic
	Values []string `json:"values"`
	// description says what the label means.
	// +optional
	Description string `json:"description,omitempty"`
}

// LocationStatus counts a Location's targets.
type LocationStatus struct {
	// instances counts the targets that the Location holds.
	// +optional
	Instances *int32 `json:"instances,omitempty"`

	// availableInstances counts those that can take a new Placement.
	// +optional
	AvailableInstances *int32 `json:"availableInstances,omitempty"`

	// conditions holds Ready, which is True while a target is available.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// LocationList is a list of Locations.
//
// +kubebuilder:object:root=true
type LocationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Location `json:"items"`
}
