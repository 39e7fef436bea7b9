package copies

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HoldsData reports whether a PersistentVolumeClaim on the cluster must outlive
// its workload. That of an ephemeral volume belongs to a pod, and need not.
func HoldsData(claim metav1.Object) bool {
	return claim.GetDeletionTimestamp() == nil &&
		!slices.ContainsFunc(claim.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.Kind == "Pod"
		})
}
