package health

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// podsCause blames only pods of the newest template: after a fix, the broken pods
// of the one before linger for a while.
func podsCause(pods []corev1.Pod) Cause {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for i := range pods {
		const template = appsv1.DefaultDeploymentUniqueLabelKey
		if cause := podCause(&pods[i]); cause.Reason != "" && pods[i].Labels[template] == pods[0].Labels[template] {
			return cause
		}
	}
	return Cause{}
}

func podCause(pod *corev1.Pod) Cause {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return Cause{workload.HealthReasonUnschedulable, "a pod cannot be scheduled: " + condition.Message}
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if cause := containerCause(&container); cause.Reason != "" {
			return cause
		}
	}
	return Cause{}
}

func containerCause(container *corev1.ContainerStatus) Cause {
	waiting := cmp.Or(container.State.Waiting, &corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable":
		return Cause{workload.HealthReasonImagePullFailed,
			fmt.Sprintf("container %s cannot pull the image %s: %s", container.Name, container.Image, cmp.Or(waiting.Message, waiting.Reason))}
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return Cause{workload.HealthReasonContainerFailing,
			fmt.Sprintf("container %s cannot start: %s", container.Name, cmp.Or(waiting.Message, waiting.Reason))}
	}

	// Between restarts a crashing container runs, so its last end counts too. Its
	// termination message is the program's own output, and is left out.
	ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	looping := waiting.Reason == "CrashLoopBackOff"
	switch {
	case ended != nil && ended.Reason == "StartError" && !container.Ready:
		// The program has not run, so these are the runtime's words.
		return Cause{workload.HealthReasonContainerFailing, fmt.Sprintf("container %s cannot start: %s", container.Name, cmp.Or(ended.Message, ended.Reason))}
	case ended != nil && (looping || ended.ExitCode != 0 && !container.Ready):
		return Cause{workload.HealthReasonContainerFailing,
			fmt.Sprintf("container %s crashes: it exited with code %d (%s)", container.Name, ended.ExitCode, cmp.Or(ended.Reason, "Error"))}
	case looping:
		return Cause{workload.HealthReasonContainerFailing, fmt.Sprintf("container %s crashes: CrashLoopBackOff", container.Name)}
	}
	return Cause{}
}

// refusalCause finds a refusal of a pod that no later pod has overtaken.
func refusalCause(events []corev1.Event, pods []corev1.Pod) Cause {
	refusal := latest(events, "FailedCreate")
	if refusal == nil || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.CreationTimestamp.After(timeOf(refusal)) }) {
		return Cause{}
	}
	return podsRefused(refusal.Message)
}

// podPreamble is what controllers put before a refusal. It names the pod, which is new each time.
var podPreamble = regexp.MustCompile(`^(?:Error creating: |[Cc]reate Pod \S+ in StatefulSet \S+ failed error: )?(?:(?:pods|Pod) "[^"]*" is (?:forbidden|invalid): )?`)

func podsRefused(message string) Cause {
	return Cause{workload.HealthReasonPodsRefused, "a pod is refused: " + podPreamble.ReplaceAllString(message, "")}
}

func claimCause(events []corev1.Event, age time.Duration) Cause {
	event := latest(events, "ProvisioningFailed", "FailedBinding", "VolumeMismatch", "ClaimLost")
	if event == nil && age > time.Minute {
		// This one is normal for as long as a provisioner needs.
		event = latest(events, "ExternalProvisioning")
	}
	if event == nil {
		return Cause{}
	}
	return Cause{workload.HealthReasonClaimUnbound, "the claim is not bound: " + event.Message}
}

func latest(events []corev1.Event, reasons ...string) *corev1.Event {
	var found *corev1.Event
	for i := range events {
		if event := &events[i]; slices.Contains(reasons, event.Reason) && (found == nil || !timeOf(event).Before(timeOf(found))) {
			found = event
		}
	}
	return found
}

func timeOf(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	default:
		return event.EventTime.Time
	}
}
