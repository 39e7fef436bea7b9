package pods

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// stateOf returns the fields of a pod's status that a mirror has. Addresses, IDs, images
// and the conditions of readiness gates tell of the cluster. The messages are not yet redacted.
func stateOf(pod *corev1.Pod) corev1.PodStatus {
	live := pod.Status.DeepCopy()
	status := corev1.PodStatus{
		Phase: live.Phase, Reason: live.Reason, Message: live.Message, StartTime: live.StartTime, QOSClass: live.QOSClass,
		InitContainerStatuses: containerStates(live.InitContainerStatuses), ContainerStatuses: containerStates(live.ContainerStatuses),
	}
	if pod.DeletionTimestamp != nil {
		status.Reason = "Terminating" // kubectl prints it, and only kcp could give the mirror a deletion time.
	}
	own := []corev1.PodConditionType{
		corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady, corev1.DisruptionTarget,
	}
	for _, c := range live.Conditions {
		if !slices.Contains(own, c.Type) {
			continue
		}
		if c.Type != corev1.PodScheduled {
			c.Message = "" // It lists containers and gates, or names another tenant's pod.
		}
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime})
	}
	return status
}

func containerStates(live []corev1.ContainerStatus) (states []corev1.ContainerStatus) {
	for _, c := range live {
		for _, ended := range []*corev1.ContainerStateTerminated{c.State.Terminated, c.LastTerminationState.Terminated} {
			if ended != nil {
				ended.ContainerID = ""
			}
		}
		states = append(states, corev1.ContainerStatus{
			Name: c.Name, Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount, State: c.State, LastTerminationState: c.LastTerminationState,
		})
	}
	return states
}

// messagesOf returns the places in a status that have a cluster's words.
func messagesOf(status *corev1.PodStatus) []*string {
	messages := []*string{&status.Message}
	for i := range status.Conditions {
		messages = append(messages, &status.Conditions[i].Message)
	}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{c.State, c.LastTerminationState} {
			if state.Waiting != nil {
				messages = append(messages, &state.Waiting.Message)
			}
			if state.Terminated != nil {
				messages = append(messages, &state.Terminated.Message)
			}
		}
	}
	return slices.DeleteFunc(messages, func(message *string) bool { return *message == "" })
}
