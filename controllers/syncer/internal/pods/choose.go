package pods

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
)

// defaultContainerAnnotation is kubectl's.
const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// SortForLogs puts first the pod whose log tells most. A failure that a success has followed tells least.
func SortForLogs(pods []Pod) {
	var lastSuccess Pod
	for _, pod := range pods {
		if pod.Succeeded && pod.Created.After(lastSuccess.Created) {
			lastSuccess = pod
		}
	}
	slices.SortFunc(pods, func(a, b Pod) int {
		return cmp.Or(compareTrueFirst(!a.Created.Before(lastSuccess.Created), !b.Created.Before(lastSuccess.Created)),
			cmp.Compare(a.Condition, b.Condition), b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name))
	})
}

// NeedsRestart reports whether a request for a workload's pods means this one.
func (p Pod) NeedsRestart() bool { return p.Condition != Ready && p.Condition != Gone }

// ChooseLogs returns the logs of a pod that a request means, with no text yet. One that cannot be read has its Problem.
func ChooseLogs(pod *corev1.Pod, template Template, spec api.LogRequestSpec) (logs []requests.Log) {
	var own []corev1.ContainerStatus
	states := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		state := corev1.ContainerStatus{Name: container.Name}
		if at := slices.IndexFunc(states, func(c corev1.ContainerStatus) bool { return c.Name == container.Name }); at >= 0 {
			state = states[at]
		}
		if template.Owns(container.Name) {
			own = append(own, state)
		}
	}
	chosen := chooseContainers(pod, own, spec)
	if len(chosen) == 0 {
		names := make([]string, len(own))
		for i, c := range own {
			names[i] = c.Name
		}
		return []requests.Log{{LogCursor: api.LogCursor{Pod: pod.Name, Container: spec.Container}, Ended: true,
			Problem: "there is no such container; those of the pod that its workload names are: " + cmp.Or(strings.Join(names, ", "), "none")}}
	}
	for _, c := range chosen {
		log := requests.Log{LogCursor: api.LogCursor{Pod: pod.Name, Container: c.Name}}
		// A run that has only just ended is still the current one.
		log.Previous = ptr.Deref(spec.Previous, hasCrashed(c) && c.State.Terminated == nil)
		log.Ended = log.Previous || c.State.Running == nil && hasStarted(c)
		switch {
		case !hasStarted(c):
			log.Problem = fmt.Sprintf("it has not started (%s)", cmp.Or(cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{}).Reason, string(pod.Status.Phase)))
		case log.Previous && c.LastTerminationState.Terminated == nil:
			log.Problem = "it has had no previous run"
		}
		logs = append(logs, log)
	}
	return logs
}

func hasStarted(c corev1.ContainerStatus) bool {
	return c.State.Running != nil || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil
}

// chooseContainers takes own, which has the init containers last.
func chooseContainers(pod *corev1.Pod, own []corev1.ContainerStatus, spec api.LogRequestSpec) []corev1.ContainerStatus {
	named := func(name string) func(corev1.ContainerStatus) bool {
		return func(c corev1.ContainerStatus) bool { return c.Name == name }
	}
	preferences := []func(corev1.ContainerStatus) bool{
		// The kubelet kills the sidecars of a pod that has succeeded.
		func(c corev1.ContainerStatus) bool { return hasCrashed(c) && pod.Status.Phase != corev1.PodSucceeded },
		func(c corev1.ContainerStatus) bool { return c.State.Running != nil && !c.Ready },
		named(pod.Annotations[defaultContainerAnnotation]),
		func(corev1.ContainerStatus) bool { return true },
	}
	switch {
	case spec.Container != "":
		preferences = []func(corev1.ContainerStatus) bool{named(spec.Container)}
	case spec.AllContainers && slices.ContainsFunc(own, hasStarted):
		return slices.DeleteFunc(slices.Clone(own), func(c corev1.ContainerStatus) bool { return !hasStarted(c) })
	}
	for _, prefers := range preferences {
		if at := slices.IndexFunc(own, prefers); at >= 0 {
			return own[at : at+1]
		}
	}
	return nil
}
