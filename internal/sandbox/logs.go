package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CrashLine ends the log of a container that CrashLabel has crashed.
const CrashLine = "fatal: DATABASE_URL is not set"

// logsDir is in a cluster's folder. Its lines are stored as timestamps=true serves them.
const logsDir = "logs"

// AppendLog adds lines to what kubectl logs shows, each with the current time. The
// container must have started. A line may hold any bytes but a newline.
func (c *Cluster) AppendLog(ctx context.Context, namespace, pod, container string, lines ...string) error {
	return c.appendLog(ctx, namespace, pod, container, false, lines)
}

// AppendPreviousLog is AppendLog for kubectl logs --previous. The container's last
// state must be terminated.
func (c *Cluster) AppendPreviousLog(ctx context.Context, namespace, pod, container string, lines ...string) error {
	return c.appendLog(ctx, namespace, pod, container, true, lines)
}

func (c *Cluster) appendLog(ctx context.Context, namespace, name, container string, previous bool, lines []string) error {
	pod, err := c.Client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("appending to a log: %w", err)
	}
	run, err := findRun(pod, container, previous)
	if err != nil {
		return fmt.Errorf("appending to a log: %w", err)
	}
	var content []byte
	for i, line := range lines {
		if strings.Contains(line, "\n") {
			return fmt.Errorf("appending to a log: line %d holds a newline", i+1)
		}
		content = append(content, stamp(time.Now(), line)...)
	}
	if err := os.MkdirAll(c.path(logsDir), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(run.path(c.path(logsDir)), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// containerRun is one life of a container, which has a log of its own.
type containerRun struct {
	pod       *corev1.Pod
	container string
	// restarts is how many runs came before it.
	restarts int32
	state    corev1.ContainerState
}

// findRun picks the run whose log a kubelet would serve.
func findRun(pod *corev1.Pod, container string, previous bool) (containerRun, error) {
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses, pod.Status.EphemeralContainerStatuses)
	subject := fmt.Sprintf("container %q in pod %q", container, pod.Name)
	i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == container })
	if i < 0 {
		return containerRun{}, fmt.Errorf("%s is not available", subject)
	}
	status := statuses[i]
	waiting, last := status.State.Waiting, status.LastTerminationState
	switch {
	case last.Terminated == nil && previous:
		return containerRun{}, fmt.Errorf("previous terminated %s not found", subject)
	case last.Terminated == nil && waiting != nil:
		return containerRun{}, fmt.Errorf("%s is waiting to start: %s", subject, waiting.Reason)
	case waiting != nil:
		// Between runs, the one that has just ended is both the current and the previous.
		return containerRun{pod, container, status.RestartCount, last}, nil
	case previous:
		return containerRun{pod, container, status.RestartCount - 1, last}, nil
	}
	return containerRun{pod, container, status.RestartCount, status.State}, nil
}

// path holds the UID, so that a StatefulSet's new pod does not inherit a log.
func (r containerRun) path(dir string) string {
	return filepath.Join(dir, fmt.Sprintf("%s_%s_%d.log", r.pod.UID, r.container, r.restarts))
}

// read returns the run's lines. The simulated ones follow from the pod's status,
// so a pod whose log nobody reads costs nothing.
func (r containerRun) read(dir string) ([]string, error) {
	appended, err := os.ReadFile(r.path(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var started metav1.Time
	ended := r.state.Terminated
	if ended != nil {
		started = ended.StartedAt
	} else if r.state.Running != nil {
		started = r.state.Running.StartedAt
	}
	// A status that a test wrote may have no times.
	started = cmp.Or(started, r.pod.CreationTimestamp)
	lines := []string{
		stamp(started.Time, "starting "+r.container),
		stamp(started.Time, "this log is simulated: the sandbox runs no containers"),
	}
	if ended != nil && ended.ExitCode != 0 && r.pod.Labels[CrashLabel] == "true" {
		lines = append(lines, stamp(cmp.Or(ended.FinishedAt, started).Time, CrashLine))
	}
	for line := range strings.Lines(string(appended)) {
		// A line without its end is still being written.
		if strings.HasSuffix(line, "\n") {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// stamp keeps trailing zeros, as a kubelet does and time.RFC3339Nano does not.
func stamp(at time.Time, line string) string {
	return at.UTC().Format("2006-01-02T15:04:05.000000000Z ") + line + "\n"
}
