package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
)

// Pod is what is kept of one. That is little while all is well.
type Pod struct {
	Owner Reference
	// Claims names those that it mounts, until it has a node.
	Claims []string

	name, node string
	uid        types.UID
	created    time.Time
	// revision is that of a StatefulSet's or a DaemonSet's template.
	revision string
	phase    corev1.PodPhase
	leaving  bool
	// unschedulable is the scheduler's message, and ended the kubelet's if it has failed the pod as a whole.
	unschedulable, ended string
	// preparing is true while the kubelet has yet to give it volumes and a network.
	preparing bool
	// containers are those that are not ready, or have restarted.
	containers []corev1.ContainerStatus
}

// NewPod keeps what a diagnosis needs.
func NewPod(pod *corev1.Pod) *Pod {
	p := &Pod{
		Owner: ControllerOf(pod), name: pod.Name, node: pod.Spec.NodeName, uid: pod.UID, created: pod.CreationTimestamp.Time,
		revision: pod.Labels[appsv1.ControllerRevisionHashLabelKey], phase: pod.Status.Phase, leaving: pod.DeletionTimestamp != nil,
		preparing: pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending,
	}
	for _, volume := range pod.Spec.Volumes {
		switch {
		case p.node != "":
		case volume.PersistentVolumeClaim != nil:
			p.Claims = append(p.Claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			p.Claims = append(p.Claims, pod.Name+"-"+volume.Name)
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			p.unschedulable = cmp.Or(condition.Message, condition.Reason)
		}
		if condition.Type == corev1.PodReadyToStartContainers && condition.Status == corev1.ConditionTrue {
			p.preparing = false
		}
	}
	if p.phase == corev1.PodFailed && pod.Status.Reason != "" {
		p.ended = joined(pod.Status.Reason, pod.Status.Message)
	}

	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	if own := pod.Status.ContainerStatuses; len(own) > 0 && !slices.ContainsFunc(own, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }) {
		statuses = own // The kubelet stops the sidecars once these have ended.
	}
	for _, c := range statuses {
		if c.State.Running != nil || c.State.Terminated != nil || c.RestartCount > 0 {
			p.preparing = false
		}
		if !c.Ready || c.RestartCount > 0 {
			p.containers = append(p.containers, corev1.ContainerStatus{
				Name: c.Name, Image: c.Image, Ready: c.Ready, RestartCount: c.RestartCount, State: c.State, LastTerminationState: c.LastTerminationState,
			})
		}
	}
	return p
}

func joined(head, detail string) string {
	if detail = strings.TrimSpace(detail); detail == "" {
		return head
	}
	return head + ": " + detail
}

// podsOf returns, newest first, those of one controller.
func (s Scene) podsOf(owner types.UID) (pods []*Pod) {
	for _, pod := range s.Pods {
		if pod.Owner.UID == owner {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *Pod) int { return cmp.Or(b.created.Compare(a.created), cmp.Compare(a.name, b.name)) })
	return pods
}

// livePodsOf leaves out those that are leaving or have ended, as an evicted one has. Their controller replaces them.
func (s Scene) livePodsOf(owner types.UID) []*Pod {
	return slices.DeleteFunc(s.podsOf(owner), func(pod *Pod) bool {
		return pod.leaving || pod.phase == corev1.PodFailed || pod.phase == corev1.PodSucceeded
	})
}

// firstCause returns that of the first pod which has one.
func (d *diagnosis) firstCause(pods []*Pod) cause {
	for _, pod := range pods {
		if c := d.podCause(pod); c.reason != "" {
			return cause{c.reason, redact.Hide(c.message, pod.node)}
		}
	}
	return cause{}
}

func (d *diagnosis) podCause(pod *Pod) cause {
	if pod.ended != "" {
		return cause{workload.HealthReasonPodFailing, "a pod has failed: " + pod.ended}
	}
	for i := range pod.containers {
		if c := d.containerCause(pod, &pod.containers[i]); c.reason != "" {
			return c
		}
	}
	if pod.node != "" && !pod.preparing || !d.hasPassed(settle, pod.created) {
		return cause{}
	}
	for _, name := range pod.Claims {
		if fault := d.claimFault(name, pod.created); fault != "" {
			return cause{workload.HealthReasonClaimUnbound, fmt.Sprintf("the claim %s is not bound: %s", name, fault)}
		}
	}
	if pod.unschedulable != "" {
		return cause{workload.HealthReasonUnschedulable, "a pod cannot be scheduled: " + pod.unschedulable}
	}
	return d.preparationCause(pod)
}

func (d *diagnosis) preparationCause(pod *Pod) cause {
	ofVolume := about(pod.uid, "FailedMount", "FailedAttachVolume", "FailedMapVolume")
	ofSandbox := about(pod.uid, "FailedCreatePodSandBox", "FailedCreatePodContainer", "FailedPrepareDynamicResources", "NetworkNotReady")
	either := func(e *Event) bool { return ofVolume(e) || ofSandbox(e) }
	// The kubelet's summary after a timeout gives no cause.
	specific := func(e *Event) bool {
		return either(e) && !strings.HasPrefix(e.message, "Unable to attach or mount volumes")
	}
	switch event := cmp.Or(d.latest(specific), d.latest(either)); {
	case event == nil:
		return cause{}
	case ofVolume(event):
		return cause{workload.HealthReasonMountFailed, "a pod cannot mount a volume: " + event.message}
	default:
		return cause{workload.HealthReasonPodFailing, "a pod cannot start: " + event.message}
	}
}
