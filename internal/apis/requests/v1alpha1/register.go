// Package v1alpha1 holds the requests.workload.kcp.io API: the questions that a tenant puts to a cluster, or to the hub.
//
// The group is not that of records, since release 230b740's hub takes a Placement
// for cut off until kcp has applied every claim on that group.
//
// +kubebuilder:object:generate=true
// +groupName=requests.workload.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "requests.workload.kcp.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	for _, kind := range AllKinds() {
		scheme.AddKnownTypes(GroupVersion, kind.New(), kind.NewList())
	}
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
