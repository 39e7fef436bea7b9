package placement

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// SkipReason is why an object is neither copied nor counted.
type SkipReason string

// The reasons to skip an object.
const (
	// NotSkipped means that the object is synced.
	NotSkipped SkipReason = ""
	// SkippedByAnnotation means that the object has the skip annotation.
	SkippedByAnnotation SkipReason = "Annotated"
	// SkippedHelmRelease means that the object is Helm's record of a release.
	SkippedHelmRelease SkipReason = "HelmRelease"
	// SkippedServiceAccountToken means that the object is a credential for kcp.
	SkippedServiceAccountToken SkipReason = "ServiceAccountToken"
	// SkippedClusterDefault means that every cluster makes its own object of that
	// name. The ServiceAccount default is skipped only until it is given a setting.
	SkippedClusterDefault SkipReason = "ClusterDefault"
	// SkippedMirror means that the object is a syncer's mirror of a pod or a ReplicaSet.
	SkippedMirror SkipReason = "Mirror"
)

// Skip says why a namespaced object stays in its workspace, if it does. It reads
// metadata only, since that is all the hub sees, but of a ServiceAccount: pass that
// whole, typed or unstructured.
func Skip(kind schema.GroupKind, object metav1.Object) SkipReason {
	name := object.GetName()
	switch kind {
	case schema.GroupKind{Kind: "ConfigMap"}:
		if name == "kube-root-ca.crt" {
			return SkippedClusterDefault
		}
	case schema.GroupKind{Kind: "ServiceAccount"}:
		if name == "default" && !hasSettings(object) {
			return SkippedClusterDefault
		}
	case schema.GroupKind{Kind: "Secret"}:
		// Validation requires this annotation of every Secret of the token type.
		if object.GetAnnotations()[corev1.ServiceAccountNameKey] != "" {
			return SkippedServiceAccountToken
		}
		if object.GetLabels()["owner"] == "helm" && strings.HasPrefix(name, "sh.helm.release.") {
			return SkippedHelmRelease
		}
	case schema.GroupKind{Kind: "Pod"}, schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}:
		// Mirrors can be left when the operator starts to sync their kind.
		if object.GetLabels()[workload.TargetUIDLabel] != "" {
			return SkippedMirror
		}
	}
	if IsTrue(object.GetAnnotations()[workload.SkipAnnotation]) {
		return SkippedByAnnotation
	}
	return NotSkipped
}

// hasSettings reports whether anyone has added to a ServiceAccount what its pods would notice.
func hasSettings(account metav1.Object) bool {
	switch account := account.(type) {
	case *corev1.ServiceAccount:
		if len(account.ImagePullSecrets) > 0 || account.AutomountServiceAccountToken != nil {
			return true
		}
	case *unstructured.Unstructured:
		if account.Object["imagePullSecrets"] != nil || account.Object["automountServiceAccountToken"] != nil {
			return true
		}
	}
	return len(appendPairs(nil, account.GetAnnotations())) > 0
}

// IsTrue reads the value of one of Landfall's switch annotations as people type it.
func IsTrue(value string) bool {
	return strings.EqualFold(strings.TrimSpace(value), "true")
}
