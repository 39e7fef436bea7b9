package progress

import workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"

// HasVolumes reports whether a record shows volumes on its target that were not left behind
// on purpose. Unless its namespace is released, they hold a move. A Namespace's record counts
// every claim, but can trail the record of a new one.
func HasVolumes(group, kind string, status *workload.RecordStatus) bool {
	return group == "" && (kind == "Namespace" && status.Volumes > 0 && !status.VolumesReleased ||
		kind == "PersistentVolumeClaim" && status.AppliedRevision != "" && status.State != workload.StateRetained)
}
