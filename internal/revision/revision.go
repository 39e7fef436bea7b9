// Package revision is the one place that knows the format of a revision.
package revision

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const format = "v1:"

// OfVersion returns the revision of an object that has no generation.
func OfVersion(uid types.UID, resourceVersion string) workload.Revision {
	return workload.Revision(format + string(uid) + ":r" + resourceVersion)
}

// OfGeneration returns the revision of an object that has one. metadata is the digest of its labels and annotations.
func OfGeneration(uid types.UID, generation int64, metadata string) workload.Revision {
	return workload.Revision(format + string(uid) + ":g" + strconv.FormatInt(generation, 10) + "-" + metadata)
}

// IsOf reports whether a revision is of the object with that UID.
func IsOf(r workload.Revision, uid types.UID) bool {
	return string(upToLast(r, ':')) == format+string(uid)+":"
}

// SameObject reports whether two revisions are of one object, and not of two with one name.
func SameObject(a, b workload.Revision) bool { return upToLast(a, ':') == upToLast(b, ':') }

// SameGeneration reports whether two results of OfGeneration differ in metadata at most.
func SameGeneration(a, b workload.Revision) bool { return upToLast(a, '-') == upToLast(b, '-') }

func upToLast(r workload.Revision, separator byte) workload.Revision {
	return r[:strings.LastIndexByte(string(r), separator)+1]
}
