package copies

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// standbyAnnotation is on the copy of a CronJob that is suspended because another target still runs it.
const standbyAnnotation = "workload.kcp.io/standby"

// SetStandby suspends a CronJob's copy, or makes sure that it does not pass for a suspended one.
func SetStandby(cronJob *unstructured.Unstructured, standby bool) {
	unstructured.RemoveNestedField(cronJob.Object, "metadata", "annotations", standbyAnnotation)
	if standby {
		// A spec that is no object is the cluster's to refuse.
		_ = unstructured.SetNestedField(cronJob.Object, "true", "metadata", "annotations", standbyAnnotation)
		_ = unstructured.SetNestedField(cronJob.Object, true, "spec", "suspend")
	}
}

// IsStandby reports whether SetStandby has suspended a copy.
func IsStandby(object metav1.Object) bool { return object.GetAnnotations()[standbyAnnotation] != "" }
