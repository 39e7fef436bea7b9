package progress

import workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"

// HasVolumes reports whether a record shows volumes on its target. Unless its namespace is
// released, they hold a move. A Namespace's record counts StatefulSets' claims too, but
// can trail the record of a new claim.
func HasVolumes(group, kind string, status *workload.RecordStatus) bool {
	return group == "" && (kind == "Namespace" && status.Volumes > 0 || kind == "PersistentVolumeClaim" && status.AppliedRevision != "")
}
