// Package pods decides what a tenant sees of its pods and ReplicaSets: what their mirrors
// hold, which to write first, and which pod a request means. It has no client and no clock.
package pods

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
)

// Link is an object on the cluster, together with the controller that has made it.
type Link struct {
	health.Reference
	// Maker is the zero Reference if the object has no controller, or has only been adopted.
	Maker health.Reference
}

// LinkOf reads an object's controller. Kubernetes' own adopt whatever their selector matches,
// such as a pod that the operator has started, but name what they make after themselves.
func LinkOf(kind schema.GroupKind, object metav1.Object) Link {
	const uncut = 40 // A long name is cut to leave room for a suffix.
	link := Link{health.Reference{Kind: kind, Name: object.GetName(), UID: object.GetUID()}, health.ControllerOf(object)}
	stem := object.GetName()
	if kind == health.PodKind {
		stem = object.GetGenerateName()
	}
	if maker := link.Maker; builtin.IsGroup(maker.Kind.Group) && !strings.HasPrefix(stem, maker.Name[:min(len(maker.Name), uncut)]) {
		link.Maker = health.Reference{}
	}
	return link
}

// Condition sums a pod up. The order is that in which pods are chosen for their logs.
type Condition int

// The conditions.
const (
	// Crashing is for a pod with a container that has failed, and has not been ready since.
	Crashing Condition = iota
	// Unready is for one that runs.
	Unready
	// Ready is also for one that has succeeded.
	Ready
	// Waiting is for one that has not started.
	Waiting
	// Gone is for one that is being deleted, or that has ended and been replaced, as by eviction.
	Gone
)

// Pod is what is kept of one.
type Pod struct {
	Link
	Condition Condition
	Phase     corev1.PodPhase
	// Stuck is true if it waits for a cause that its status gives.
	Stuck   bool
	Created time.Time
	Labels  map[string]string
	// State changes with the status of its mirror, and HasText is true if that has a message.
	State   string
	HasText bool
}

// NewPod keeps what choices and plans need.
func NewPod(pod *corev1.Pod) Pod {
	status := stateOf(pod)
	encoded, _ := json.Marshal(status) //nolint:errchkjson // It was decoded from JSON.
	p := Pod{
		Link: LinkOf(health.PodKind, pod), Condition: Waiting, Phase: status.Phase,
		Created: pod.CreationTimestamp.Time, Labels: pod.Labels,
		State: digest.Of(13, string(encoded)), HasText: len(messagesOf(&status)) > 0,
	}
	containers := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	switch {
	case pod.DeletionTimestamp != nil, status.Phase == corev1.PodFailed && p.Maker.Kind == health.ReplicaSetKind:
		p.Condition = Gone
	case p.Phase == corev1.PodSucceeded, slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }):
		p.Condition = Ready
	case status.Phase == corev1.PodFailed, slices.ContainsFunc(containers, hasCrashed):
		p.Condition = Crashing
	case slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Running != nil }):
		p.Condition = Unready
	}
	p.Stuck = p.Condition == Waiting && (slices.ContainsFunc(containers, isStuck) ||
		slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }))
	return p
}

func hasCrashed(c corev1.ContainerStatus) bool {
	if ended := c.State.Terminated; ended != nil {
		return ended.ExitCode != 0
	}
	return !c.Ready && c.LastTerminationState.Terminated != nil
}

func isStuck(c corev1.ContainerStatus) bool {
	return !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{}).Reason)
}

// ReplicaSet is what is kept of one.
type ReplicaSet struct {
	Link
	// Revision is one of its Deployment's source that has its template.
	Revision workload.Revision
	// Rollout is its number in the Deployment's history.
	Rollout string
	Version string
}

// NewReplicaSet keeps what plans need.
func NewReplicaSet(set metav1.Object) ReplicaSet {
	return ReplicaSet{LinkOf(health.ReplicaSetKind, set), copies.InheritedRevision(set), set.GetAnnotations()[copies.RolloutAnnotation], set.GetResourceVersion()}
}
