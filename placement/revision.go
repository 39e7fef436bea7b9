package placement

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/revision"
)

// RevisionOf returns the revision of an object in a workspace. It reads metadata
// only, so hub, syncer and plugin all get the same one.
func RevisionOf(object metav1.Object) workload.Revision {
	if object.GetGeneration() == 0 {
		return revision.OfVersion(object.GetUID(), object.GetResourceVersion())
	}
	// An edit of labels or annotations leaves the generation as it is.
	parts := appendPairs(nil, object.GetLabels())
	parts = append(parts, "")
	parts = appendPairs(parts, object.GetAnnotations())
	return revision.OfGeneration(object.GetUID(), object.GetGeneration(), digest.Of(13, parts...))
}

func appendPairs(parts []string, pairs map[string]string) []string {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if !IsBookkeeping(key) {
			parts = append(parts, key, pairs[key])
		}
	}
	return parts
}

// IsBookkeeping reports whether a label or annotation key is kcp's own, or
// kubectl's copy of the manifest, which can hold Secret data. Such keys are no
// part of a revision and are never copied.
//
// The list belongs to the revision format "v1", and is frozen.
func IsBookkeeping(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	if !qualified {
		return false
	}
	return key == corev1.LastAppliedConfigAnnotation ||
		domain == "kcp.io" || domain == "internal.kcp.io" ||
		strings.HasSuffix(domain, ".internal.kcp.io") ||
		domain == "internal.apis.kcp.io" || domain == "claimed.internal.apis.kcp.io"
}
