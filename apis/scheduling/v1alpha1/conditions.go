package v1alpha1

// The conditions of a Placement and of its targets.
const (
	// ConditionReady is Scheduled and Synced, on reachable targets.
	ConditionReady = "Ready"
	// ConditionScheduled is True when a target that meets the spec is chosen.
	ConditionScheduled = "Scheduled"
	// ConditionSynced is True when the current revision of every selected object
	// is applied, False when one has failed, and Unknown otherwise.
	ConditionSynced = "Synced"
	// ConditionHealthy is True when what was applied is running.
	ConditionHealthy = "Healthy"
	// ConditionStalled is True while the current attempt at some object has failed and someone must act.
	ConditionStalled = "Stalled"
	// ConditionReconciling is True while some current attempt awaits its result.
	ConditionReconciling = "Reconciling"
	// ConditionMigrating is present, and True, while the Placement is moving off
	// a target or should be. Its reason says what the move waits for.
	ConditionMigrating = "Migrating"
	// ConditionVolumesRetained is present, and True, while a namespace that is no
	// longer selected stays on a target for its volumes.
	ConditionVolumesRetained = "VolumesRetained"
	// ConditionWarning is present, and True, while some record has a warning. It never changes Ready.
	ConditionWarning = "Warning"
	// ConditionReachable is True on a target that sends heartbeats and has access to the workspace.
	ConditionReachable = "Reachable"
)

// The reasons of conditions. They are an open set: a condition that reports a
// failed or unhealthy object has that object's reason.
const (
	// ReasonAsExpected is the reason of a condition with nothing to report.
	ReasonAsExpected = "AsExpected"

	// ReasonLocationNotFound means that the location workspace has no Location, or is not bound.
	ReasonLocationNotFound = "LocationNotFound"
	// ReasonLocationInvalid means that a location selector, or the selector of a Location, is invalid.
	ReasonLocationInvalid = "LocationInvalid"
	// ReasonLocationNoMatch means that no Location has the selected labels.
	ReasonLocationNoMatch = "LocationNoMatch"
	// ReasonNoValidTarget means that no target of the selected Locations can take the Placement.
	ReasonNoValidTarget = "NoValidTarget"
	// ReasonNamespaceSelectorInvalid means that the namespace selector is invalid. The last valid one stays in force.
	ReasonNamespaceSelectorInvalid = "NamespaceSelectorInvalid"
	// ReasonNamespaceNoMatch means that the namespace selector matches no namespace.
	ReasonNamespaceNoMatch = "NamespaceNoMatch"
	// ReasonTooManyPlacements means that the workspace has more Placements than the hub schedules.
	ReasonTooManyPlacements = "TooManyPlacements"
	// ReasonNotScheduled means that there is no target to report on.
	ReasonNotScheduled = "NotScheduled"
	// ReasonDeleting means that the Placement is being deleted.
	ReasonDeleting = "Deleting"

	// ReasonBindingIncomplete means that the workspace lacks a binding, or has not accepted a claim, that the hub needs.
	ReasonBindingIncomplete = "BindingIncomplete"
	// ReasonViewIncomplete means that the hub cannot read all of the workspace from kcp.
	ReasonViewIncomplete = "ViewIncomplete"
	// ReasonAccessPending means that the target is being given access to the workspace.
	ReasonAccessPending = "AccessPending"
	// ReasonAccessRejected means that the workspace rejects a claim of the target's binding.
	ReasonAccessRejected = "AccessRejected"
	// ReasonRecordsRefused means that a quota, a policy or a webhook in kcp refuses the target's records.
	ReasonRecordsRefused = "RecordsRefused"
	// ReasonTargetSilent means that the target has sent no heartbeat for the grace period.
	ReasonTargetSilent = "TargetSilent"
	// ReasonTargetGone means that the SyncTarget no longer exists.
	ReasonTargetGone = "TargetGone"
	// ReasonTargetPaused means that work waits because the operator has paused the target.
	ReasonTargetPaused = "TargetPaused"
	// ReasonTooManyRequests means that work waits because the workspace has as many slow requests in flight as the target allows.
	ReasonTooManyRequests = "TooManyRequests"

	// ReasonPending means that an attempt awaits its result.
	ReasonPending = "Pending"
	// ReasonProgressing means that a copy is not running yet, for no known cause.
	ReasonProgressing = "Progressing"

	// ReasonObjectWarning means that an object's record has a warning.
	ReasonObjectWarning = "ObjectWarning"

	// ReasonQueued means that a move waits for its turn.
	ReasonQueued = "Queued"
	// ReasonVolumesHeld means that a move would leave volumes behind, and the tenant has not released them.
	ReasonVolumesHeld = "VolumesHeld"
	// ReasonNewTargetPending means that the old target keeps its copies until the new one has synced.
	ReasonNewTargetPending = "NewTargetPending"
	// ReasonNewTargetRefused means that the old target keeps its copies because the new one refuses an object.
	ReasonNewTargetRefused = "NewTargetRefused"
	// ReasonNewTargetUnhealthy means that the old target keeps its copies because one that runs there does not run on the new one.
	ReasonNewTargetUnhealthy = "NewTargetUnhealthy"
	// ReasonRemoving means that a target is deleting its copies.
	ReasonRemoving = "Removing"
)
