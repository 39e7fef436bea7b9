package pods

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/requests"
)

// defaultContainerAnnotation is kubectl's.
const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// SortForLogs puts first the pod whose log tells most. A failure that a success has followed tells least.
func SortForLogs(pods []Pod) {
	var lastSuccess Pod
	for _, pod := range pods {
		if pod.Phase == corev1.PodSucceeded && pod.Created.After(lastSuccess.Created) {
			lastSuccess = pod
		}
	}
	slices.SortFunc(pods, func(a, b Pod) int {
		return cmp.Or(compareTrueFirst(!a.Created.Before(lastSuccess.Created), !b.Created.Before(lastSuccess.Created)),
			cmp.Compare(a.Condition, b.Condition), b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name))
	})
}

// ChooseRestarts returns which of a request's pods to delete, with a remark, or none and why. named is true if it has asked for that one pod.
func ChooseRestarts(found []Pod, named bool) (_ []Pod, remark string) {
	isOfJob := func(p Pod) bool { return p.Maker.Kind == copies.JobKind }
	switch first := found[0]; {
	case named && isOfJob(first) && (first.Phase == corev1.PodFailed || first.Phase == corev1.PodSucceeded):
		return nil, "the pod has ended, and its Job would not replace it: to run a Job again, delete it and create it anew"
	case named && isOfJob(first):
		return found, "its Job counts that as a failure, and makes another pod only within its backoffLimit"
	case named:
		return found, ""
	}
	found = slices.DeleteFunc(slices.Clone(found), func(p Pod) bool { return p.Condition == Ready || p.Condition == Gone || isOfJob(p) })
	if len(found) == 0 {
		return nil, `those pods are ready, or a Job's: name one as pod/NAME, or use "kubectl rollout restart"`
	}
	return found, ""
}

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
		log := requests.Log{LogCursor: api.LogCursor{Pod: pod.Name, Container: c.Name, Restarts: c.RestartCount}}
		// A run that has only just ended is still the current one.
		log.Previous = ptr.Deref(spec.Previous, hasCrashed(c) && c.State.Terminated == nil)
		log.Ended = log.Previous || c.State.Running == nil && hasStarted(c)
		if at := slices.IndexFunc(spec.After, log.IsOfSameContainer); at >= 0 {
			log.UnixNano = spec.After[at].UnixNano
			// It has restarted between two answers. The end of the run before is what tells why.
			if c.RestartCount > spec.After[at].Restarts && c.LastTerminationState.Terminated != nil {
				log.Previous, log.Ended = true, spec.OnePod
			}
		}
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
