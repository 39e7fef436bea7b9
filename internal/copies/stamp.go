// Package copies turns objects of a workspace into their copies on a cluster,
// and reads a copy's origin back. The names, labels and annotations here are
// stored on clusters, so they cannot change.
package copies

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/naming"
	"github.com/landfall-project/landfall/internal/revision"
	"github.com/landfall-project/landfall/placement"
)

// The syncer's names in server-side apply.
const (
	FieldManager     = "landfall"
	GuardrailManager = "landfall-guardrails"
)

const (
	// OwnerLabel is on every copy and every namespace, with an Owner as its value.
	OwnerLabel = "workload.kcp.io/owner"
	// GuardrailLabel is on the operator's objects in each namespace, with an Owner as its value.
	GuardrailLabel = "workload.kcp.io/guardrail"
	// SourceUIDAnnotation is on every copy, with the UID of its source.
	SourceUIDAnnotation = "workload.kcp.io/source-uid"

	originAnnotation     = "kcp.io/namespace-locator"
	revisionAnnotation   = "workload.kcp.io/source-revision"
	generationAnnotation = "workload.kcp.io/source-generation"
)

// Owner marks the copies of one target. It leaves out the target's UID, so a
// cluster that joins again under its old name finds its copies and volumes.
type Owner string

// OwnerOf returns the Owner of a target of a provider workspace.
func OwnerOf(provider logicalcluster.Name, target string) Owner {
	return Owner(digest.Of(16, provider.String(), target))
}

// Origin is a namespace of a workspace.
type Origin struct {
	Workspace logicalcluster.Name `json:"cluster"`
	Namespace string              `json:"namespace"`
}

// Namespace returns the hashed name of a workspace's namespace.
func (o Owner) Namespace(origin Origin) string {
	return naming.HashedPrefix + digest.Of(12, string(o), origin.Workspace.String(), origin.Namespace)
}

// Place is a namespace of a workspace, and the name that it has on the cluster.
type Place struct {
	Origin
	Name string
}

// IsOriginal reports whether the namespace has its own name there.
func (p Place) IsOriginal() bool { return p.Name == p.Namespace }

// Stamp says what a copy was made from. A damaged one has only its Origin.
type Stamp struct {
	Origin
	UID        types.UID
	Revision   workload.Revision
	Generation int64
}

// StampFor returns the Stamp that a copy of the source gets.
func StampFor(origin Origin, source metav1.Object) Stamp {
	return Stamp{
		Origin:     origin,
		UID:        source.GetUID(),
		Revision:   placement.RevisionOf(source),
		Generation: source.GetGeneration(),
	}
}

func (s Stamp) annotations() map[string]string {
	origin, _ := json.Marshal(s.Origin) //nolint:errchkjson // Two strings always encode.
	return map[string]string{
		originAnnotation:     string(origin),
		SourceUIDAnnotation:  string(s.UID),
		revisionAnnotation:   string(s.Revision),
		generationAnnotation: strconv.FormatInt(s.Generation, 10),
	}
}

// StampOf reads the Stamp of an object or namespace on the cluster. It is false
// for anything that this target did not create.
func (o Owner) StampOf(object metav1.Object) (Stamp, bool) {
	annotations := object.GetAnnotations()
	stamp := Stamp{
		UID:      types.UID(annotations[SourceUIDAnnotation]),
		Revision: workload.Revision(annotations[revisionAnnotation]),
	}
	stamp.Generation, _ = strconv.ParseInt(annotations[generationAnnotation], 10, 64)
	if json.Unmarshal([]byte(annotations[originAnnotation]), &stamp.Origin) != nil {
		return Stamp{}, false
	}
	// A stamp holds only in the namespace that it names, so a forged one cannot
	// reach beyond the forger's own. An original name does not say which target has made it.
	home := cmp.Or(object.GetNamespace(), object.GetName())
	isOriginal := home == stamp.Namespace && !naming.IsSystem(home) && object.GetLabels()[OwnerLabel] == string(o)
	if !isOriginal && home != o.Namespace(stamp.Origin) {
		return Stamp{}, false
	}
	// Controllers pass labels and annotations on to what they create.
	if len(object.GetOwnerReferences()) > 0 && AppliedFields(object, FieldManager) == nil {
		return Stamp{}, false
	}
	// Whoever changes a field takes it from its manager. Admission can change one unseen.
	if !revision.IsOf(stamp.Revision, stamp.UID) || !bytes.Contains(AppliedFields(object, FieldManager), []byte(`"f:`+SourceUIDAnnotation+`"`)) {
		return Stamp{Origin: stamp.Origin}, true
	}
	return stamp, true
}

// KeepsMarks reports whether the cluster has left an object the label and the annotations by which it is a copy.
func KeepsMarks(sent, answered metav1.Object) bool {
	before, after := sent.GetAnnotations(), answered.GetAnnotations()
	return sent.GetLabels()[OwnerLabel] == answered.GetLabels()[OwnerLabel] &&
		!slices.ContainsFunc([]string{originAnnotation, SourceUIDAnnotation, revisionAnnotation}, func(key string) bool { return before[key] != after[key] })
}

// InheritedRevision returns the revision in a ReplicaSet's annotations. Its Deployment passes
// them on for as long as the ReplicaSet has its template, so that revision has this template.
func InheritedRevision(set metav1.Object) workload.Revision {
	return workload.Revision(set.GetAnnotations()[revisionAnnotation])
}

// Damaged reports whether the stamp no longer says which object the copy was made from.
func (s Stamp) Damaged() bool { return s.UID == "" }

// AppliedFields returns the set of fields that a manager has applied and still
// owns, or nil. Whoever changes or removes such a field takes it out of the set,
// so an unchanged set means that what was applied is intact.
func AppliedFields(object metav1.Object, manager string) []byte {
	if fields := ApplyOf(object, manager).FieldsV1; fields != nil {
		return fields.GetRawBytes()
	}
	return nil
}

// ApplyOf returns the entry of what a manager has applied, or the zero entry. An API server keeps at most one.
func ApplyOf(object metav1.Object, manager string) metav1.ManagedFieldsEntry {
	for _, entry := range object.GetManagedFields() {
		if IsApplyOf(entry, manager) {
			return entry
		}
	}
	return metav1.ManagedFieldsEntry{}
}

// IsApplyOf reports whether an entry holds what a manager has applied to the object itself.
func IsApplyOf(entry metav1.ManagedFieldsEntry, manager string) bool {
	return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}
