package v1alpha1

const (
	// SkipAnnotation set to "true" on a workload object keeps it off every
	// cluster. An existing copy is removed, unless it is a PersistentVolumeClaim.
	SkipAnnotation = "workload.kcp.io/skip"

	// ReleaseVolumesAnnotation set to "true" on a Namespace lets it move to
	// another target although its volumes cannot follow. They stay where they are.
	ReleaseVolumesAnnotation = "workload.kcp.io/release-volumes"

	// AdoptVolumeAnnotation set to "true" on a PersistentVolumeClaim lets it take
	// over the volume that an earlier claim of its name has left on the cluster.
	AdoptVolumeAnnotation = "workload.kcp.io/adopt-volume"

	// AcceptLostVolumesAnnotation on a Namespace, with the value that a VolumeLost
	// error gives, lets empty volumes take the place of those that the error names.
	AcceptLostVolumesAnnotation = "workload.kcp.io/accept-lost-volumes"

	// TargetUIDLabel is on every record and every mirrored pod or ReplicaSet, and holds the UID of its SyncTarget.
	TargetUIDLabel = "workload.kcp.io/target-uid"
)
