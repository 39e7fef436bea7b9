package render

import (
	"cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

var userAdvice = map[workload.Reason]string{
	workload.ReasonInvalid:         "Correct the fields named, and apply again.",
	workload.ReasonImmutable:       "Undo the edit, or delete the object and create it again.",
	workload.ReasonTooLarge:        "Make the object smaller, or split it.",
	workload.ReasonAdmissionDenied: "Change the object to meet the cluster's policy.",
	workload.ReasonQuotaExceeded:   "Ask for less, delete something, or ask the operator for more quota.",
	workload.ReasonConflict:        "Do as the message says, or choose another name, port or address.",
	workload.ReasonVolumesHeld:     "Go back to the volumes, or release them.",
	workload.ReasonVolumeLost:      "Accept the loss as the message says, and then restore the data.",
}

var operatorAdvice = map[workload.Reason]string{
	workload.ReasonAdmissionDenied:      "Ask them to let the cluster's policy allow it.",
	workload.ReasonAdmissionUnavailable: "Tell them that an admission webhook or policy is broken.",
	workload.ReasonForbidden:            "Tell them that the syncer lacks a right on the cluster.",
	workload.ReasonAPINotServed:         "Ask them to serve the kind on this target, or choose another location.",
	workload.ReasonNamespaceUnavailable: "Tell them that the namespace cannot be set up on the cluster.",
	workload.ReasonTargetUnavailable:    "Tell them that the cluster keeps failing requests.",
}

var healthAdvice = map[workload.HealthReason]string{
	workload.HealthReasonPodsRefused:      "Change the pod template to meet the cluster's policy and quota.",
	workload.HealthReasonUnschedulable:    "Check the pods' requests, node selector and affinity.",
	workload.HealthReasonImagePullFailed:  "Check the image's name and the pull secret.",
	workload.HealthReasonContainerFailing: "Check the container's command and configuration.",
	workload.HealthReasonClaimUnbound:     "Check the claim's storage class and size.",
	workload.HealthReasonProbeFailing:     "Check the probe's port, path and timing.",
	workload.HealthReasonMountFailed:      "Check the Secrets, ConfigMaps and claims that the pod's volumes name.",
	workload.HealthReasonPodFailing:       "Check the pods' resources, or ask the operator about the node.",
	workload.HealthReasonOutdatedPod:      "Replace that pod. Its volumes stay.",
	workload.HealthReasonRunFailed:        "It is healthy again when a run succeeds.",
	workload.HealthReasonNoAddress:        "Wait a few minutes, and then ask the operator whether the cluster has load balancers.",
	workload.HealthReasonCannotScale:      "Check the autoscaler's scaleTargetRef.",
	workload.HealthReasonFinished:         "A Job runs once: delete it and create it again.",
}

// advice says who must act on a failure, and what to try. Reasons and actors are open sets.
func advice(failure *workload.SyncError) string {
	switch failure.Actor {
	case workload.ActorNone:
		return "nobody need act. It is tried again by itself."
	case workload.ActorUser:
		return "you must act. " + cmp.Or(userAdvice[failure.Reason], `Then apply again, or run "kubectl placement retry".`)
	default:
		return "the operator must act. " + cmp.Or(operatorAdvice[failure.Reason], "Send them this message.")
	}
}

// consequences says what a failed operation leaves on the cluster.
var consequences = map[workload.Operation]string{
	workload.OperationUpdate:       " (the cluster still runs an older revision)",
	workload.OperationDelete:       " (its copy is not deleted)",
	workload.OperationReportStatus: " (it is applied, but its status is out of date)",
}
