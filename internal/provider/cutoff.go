package provider

import (
	"k8s.io/apimachinery/pkg/api/meta"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// ReasonCutOff is that of SyncerReady while a syncer sends heartbeats, but cannot read all that is placed on its target.
const ReasonCutOff = "WorkspacesUnreachable"

// IsCutOff reports whether the hub has given a target that verdict.
func IsCutOff(target *workload.SyncTarget) bool {
	verdict := meta.FindStatusCondition(target.Status.Conditions, workload.SyncerReady)
	return verdict != nil && verdict.Reason == ReasonCutOff
}
