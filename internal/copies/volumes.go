package copies

import (
	"bytes"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/builtin"
)

// HoldsData reports whether a PersistentVolumeClaim on the cluster must outlive
// its workload. That of an ephemeral volume belongs to a pod, and need not.
func HoldsData(claim metav1.Object) bool {
	return claim.GetDeletionTimestamp() == nil &&
		!slices.ContainsFunc(claim.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
			return owner.Kind == "Pod"
		})
}

// DiscardedAnnotation is on a StatefulSet's claim that its tenant has asked to have deleted. Its value is the claim's UID.
const DiscardedAnnotation = "workload.kcp.io/discarded"

// IsDiscarded reports whether a claim has DiscardedAnnotation. One that is restored from a backup has another UID.
func IsDiscarded(claim metav1.Object) bool {
	return claim.GetAnnotations()[DiscardedAnnotation] == string(claim.GetUID())
}

// statefulSetClaim is the name of a template, that of a StatefulSet, and an ordinal.
var statefulSetClaim = regexp.MustCompile(`^.+-.+-\d+$`)

// IsOfStatefulSet judges a claim by its name and by who has made it, since it has no owner, and outlives its StatefulSet.
func IsOfStatefulSet(claim metav1.Object) bool {
	return statefulSetClaim.MatchString(claim.GetName()) && slices.ContainsFunc(claim.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kube-controller-manager" && entry.Subresource == "" && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:accessModes"`))
	})
}

// MakesVolumes reports whether a new object of a kind can bring a new volume into being.
func MakesVolumes(kind schema.GroupKind) bool {
	return kind == ClaimKind || kind == StatefulSetKind || !builtin.IsGroup(kind.Group)
}

// MayBeCollected reports whether the garbage collector may take a claim when a copy is deleted. Whoever
// its owners are, they can lead to that copy through kinds that the syncer cannot read.
func MayBeCollected(claim metav1.Object) bool {
	owners := claim.GetOwnerReferences()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return owner.Kind == NamespaceKind.Kind })
}
