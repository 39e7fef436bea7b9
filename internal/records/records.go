// Package records reads SyncRecords and ClusterSyncRecords as one type.
package records

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

// ClaimDeletedAnnotation is on the record of a PersistentVolumeClaim once the hub has
// found that claim deleted. Each write of the record by its syncer removes it.
const ClaimDeletedAnnotation = "workload.kcp.io/claim-deleted"

// Record is a record without its metadata.
type Record struct {
	workload.RecordSpec
	Status          workload.RecordStatus
	ResourceVersion string
	// ClaimDeleted is true if the record has ClaimDeletedAnnotation.
	ClaimDeleted bool
}

// From reads a typed record. It returns nil for one whose place or label does not
// match its spec, so an object has at most one record on a target.
func From(object client.Object) *Record {
	record := &Record{ResourceVersion: object.GetResourceVersion(), ClaimDeleted: object.GetAnnotations()[ClaimDeletedAnnotation] != ""}
	switch typed := object.(type) {
	case *workload.SyncRecord:
		record.RecordSpec, record.Status = typed.Spec, typed.Status
	case *workload.ClusterSyncRecord:
		record.RecordSpec, record.Status = typed.Spec, typed.Status
	}
	if object.GetNamespace() != record.Object.Namespace || object.GetName() != report.RecordName(record.Object, record.Target) ||
		object.GetLabels()[workload.TargetUIDLabel] != string(record.Target.UID) {
		return nil
	}
	if record.Status.AppliedRevision == record.Status.ObservedRevision {
		record.Status.AppliedRevision = record.Status.ObservedRevision // One string serves both.
	}
	return record
}
