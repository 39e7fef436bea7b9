package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

const (
	// startup is how long a container may fail its readiness probe, as most do at first, before that is a cause.
	startup = 10 * time.Second
	// crashMemory is how long a crash is taken for the cause. The kubelet resets its back-off after as long.
	crashMemory = 10 * time.Minute
	// restartMemory is how long a restart is a warning.
	restartMemory = time.Hour
)

func (d *diagnosis) containerCause(pod *Pod, c *corev1.ContainerStatus) cause {
	failing := func(reason workload.HealthReason, what string) cause {
		return cause{reason, "container " + c.Name + " " + what}
	}
	waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
		return failing(workload.HealthReasonImagePullFailed, fmt.Sprintf("cannot pull the image %s: %s", c.Image, cmp.Or(waiting.Message, waiting.Reason)))
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PreCreateHookError", "PreStartHookError", "PostStartHookError":
		return failing(workload.HealthReasonContainerFailing, "cannot start: "+cmp.Or(waiting.Message, waiting.Reason))
	}
	if c.Ready {
		return cause{}
	}

	// Between restarts a crashing container runs, so its last end counts too.
	ended, running := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated), c.State.Running
	if ended != nil && running != nil && !ended.FinishedAt.IsZero() && d.hasPassed(crashMemory, ended.FinishedAt.Time) {
		ended = nil
	}
	looping := waiting.Reason == "CrashLoopBackOff"
	switch killer := d.killingProbe(pod, c, ended); {
	case ended != nil && ended.Reason == "StartError":
		return failing(workload.HealthReasonContainerFailing, "cannot start: "+cmp.Or(ended.Message, ended.Reason))
	case killer != nil:
		return failing(workload.HealthReasonProbeFailing, "is killed by a probe: "+killer.message)
	case ended != nil && (looping || ended.ExitCode != 0):
		return failing(workload.HealthReasonContainerFailing, joined("crashes: it "+exit(ended), ended.Message))
	case looping:
		return failing(workload.HealthReasonContainerFailing, "crashes: CrashLoopBackOff")
	case running != nil && pod.Owner.Kind != copies.JobKind: // A Job's pod does its work whether or not it is ready.
		if probe := d.failedProbe(pod, c, running.StartedAt.Time, "Readiness"); probe != nil && d.hasPassed(startup, running.StartedAt.Time) {
			return failing(workload.HealthReasonProbeFailing, "is not ready: "+probe.message)
		}
	}
	return cause{}
}

func exit(ended *corev1.ContainerStateTerminated) string {
	return fmt.Sprintf("exited with code %d (%s)", ended.ExitCode, cmp.Or(ended.Reason, "Error"))
}

// killingProbe returns the failure of a probe that has ended a container, or nil.
func (d *diagnosis) killingProbe(pod *Pod, c *corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) *Event {
	// Those are the codes of a program that obeys SIGTERM, is killed, or dies of SIGTERM.
	if ended == nil || ended.Reason == "OOMKilled" || !slices.Contains([]int32{0, 137, 143}, ended.ExitCode) {
		return nil
	}
	probes := []string{"Liveness", "Startup"}
	if c.Ready {
		probes = probes[:1] // A startup probe also fails in every slow start that ends well.
	}
	// The kubelet holds back an Event that it has sent often, so the last can be from an earlier run.
	return d.failedProbe(pod, c, ended.StartedAt.Add(-crashMemory), probes...)
}

func (d *diagnosis) failedProbe(pod *Pod, c *corev1.ContainerStatus, since time.Time, probes ...string) *Event {
	unhealthy := about(pod.uid, "Unhealthy")
	return d.latest(func(e *Event) bool {
		probe, _, _ := strings.Cut(e.message, " ")
		return unhealthy(e) && slices.Contains(probes, probe) && !e.time.Before(since) && (e.field == "" || strings.HasSuffix(e.field, "{"+c.Name+"}"))
	})
}

// restarts tells of the container that has restarted most often, of those that have lately and are ready again.
func (d *diagnosis) restarts(pods []*Pod) (warning string) {
	var most int32
	for _, pod := range pods {
		for i := range pod.containers {
			c := &pod.containers[i]
			ended := c.LastTerminationState.Terminated
			if !c.Ready || c.State.Running == nil || ended == nil || c.RestartCount <= most || d.hasPassed(restartMemory, cmp.Or(ended.FinishedAt.Time, pod.created)) {
				continue
			}
			most, warning = c.RestartCount, fmt.Sprintf("container %s has restarted lately (%d in all): it %s", c.Name, c.RestartCount, exit(ended))
			if d.killingProbe(pod, c, ended) != nil {
				warning += " after its liveness probe failed"
			}
		}
	}
	return warning
}
