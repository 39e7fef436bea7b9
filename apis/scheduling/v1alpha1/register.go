// Package v1alpha1 holds the scheduling.kcp.io API: Placement and Location.
//
// +kubebuilder:object:generate=true
// +groupName=scheduling.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "scheduling.kcp.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Placement{}, &PlacementList{},
		&Location{}, &LocationList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
