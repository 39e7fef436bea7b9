// Package v1alpha1 holds the workload.kcp.io API: SyncTarget, SyncRecord and ClusterSyncRecord.
//
// +kubebuilder:object:generate=true
// +groupName=workload.kcp.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "workload.kcp.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&SyncTarget{}, &SyncTargetList{},
		&SyncRecord{}, &SyncRecordList{},
		&ClusterSyncRecord{}, &ClusterSyncRecordList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
