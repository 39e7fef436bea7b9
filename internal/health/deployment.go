package health

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// podsNotReady stands for kstatus's counts of replicas, each of which would be a write.
const podsNotReady = "its pods are not all ready"

// ReplicaSet is what is kept of one.
type ReplicaSet struct {
	Owner    Reference
	uid      types.UID
	revision int64
}

// NewReplicaSet keeps what a diagnosis needs.
func NewReplicaSet(set metav1.Object) *ReplicaSet {
	return &ReplicaSet{ControllerOf(set), set.GetUID(), rolloutOf(set)}
}

func rolloutOf(object metav1.Object) int64 {
	revision, _ := strconv.ParseInt(object.GetAnnotations()[copies.RolloutAnnotation], 10, 64)
	return revision
}

type deployment struct {
	uid      types.UID
	revision int64
	// observed is false until its controller has seen the spec. Its pods then say nothing about that.
	observed bool
	// deadline is set if its controller has given up, on this revision or on one before.
	deadline time.Time
}

func assessDeployment(object *appsv1.Deployment, a *Assessment) {
	status, asked := &object.Status, ptr.Deref(object.Spec.Replicas, 1)
	subject := deployment{uid: object.UID, revision: rolloutOf(object), observed: status.ObservedGeneration >= object.Generation}
	switch {
	case a.Health.Status == workload.HealthCurrent:
	case !object.Spec.Paused || !subject.observed:
		if a.Health.Status == workload.HealthFailed {
			// The controller can leave that condition as it was after an edit, which has a deadline of its own.
			subject.deadline = appliedAt(object).Add(time.Duration(ptr.Deref(object.Spec.ProgressDeadlineSeconds, 0)+1) * time.Second)
		}
		a.Health = inProgress(podsNotReady)
	case status.UpdatedReplicas < asked || status.Replicas > status.UpdatedReplicas:
		a.Health = inProgress("its rollout is paused before its end")
		return
	case status.AvailableReplicas < asked:
		a.Health = inProgress(podsNotReady)
	default:
		a.Health = workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonSuspended, Message: "its rollouts are paused"}
	}
	a.subject = subject
	for _, condition := range status.Conditions {
		refused := condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue || condition.Reason == "ReplicaSetCreateError"
		if refused && subject.observed && a.Health.Status != workload.HealthCurrent {
			a.blame(podsRefused(condition.Message))
		}
	}
}

func (s deployment) diagnose(d *diagnosis) {
	if !s.deadline.IsZero() && d.hasPassed(0, s.deadline) {
		if d.Health.Status = workload.HealthFailed; d.Health.Reason == "" {
			d.Health.Message = "Progress deadline exceeded"
		}
	}
	var sets []*ReplicaSet
	for _, set := range d.ReplicaSets {
		if set.Owner.UID == s.uid && set.revision >= s.revision {
			sets = append(sets, set)
		}
	}
	// After a fix, the broken pods of the template before linger for a while.
	if s.observed && len(sets) > 0 {
		d.judgePods(d.livePodsOf(slices.MaxFunc(sets, func(a, b *ReplicaSet) int { return cmp.Compare(a.revision, b.revision) }).uid))
	}
}

// judgePods takes a workload's current pods for its warning and, if it does not run and has no cause yet, for that.
func (d *diagnosis) judgePods(pods []*Pod) {
	d.Warning = d.restarts(pods)
	if d.lacksCause() {
		d.blame(d.firstCause(pods))
	}
}

func (r *Report) lacksCause() bool {
	return r.Health.Status != workload.HealthCurrent && r.Health.Reason == ""
}
