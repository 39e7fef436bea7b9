package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// Finished returns the health of a Job that has ended, and nil for anything else.
func Finished(object *unstructured.Unstructured) *workload.Health {
	if object.GroupVersionKind() != copies.JobKind.WithVersion("v1") {
		return nil
	}
	if _, complete := copies.TrueCondition(copies.StatusOf(object), batchv1.JobComplete); complete {
		return &workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonFinished}
	}
	if message, failed := copies.TrueCondition(copies.StatusOf(object), batchv1.JobFailed); failed {
		return &workload.Health{Status: workload.HealthFailed, Reason: workload.HealthReasonFinished, Message: message}
	}
	return nil
}

type job struct {
	uid     types.UID
	created time.Time
}

func assessJob(object *batchv1.Job, a *Assessment) {
	switch finished := a.Health.Reason == workload.HealthReasonFinished; {
	case finished && a.Health.Status == workload.HealthCurrent, !finished && ptr.Deref(object.Status.Ready, 0) > 0:
		return
	case finished:
	case ptr.Deref(object.Spec.Suspend, false):
		a.Health = inProgress("it is suspended")
		return
	case object.Status.Succeeded == 0 || a.Health.Status != workload.HealthCurrent:
		// kstatus calls a Job Current as soon as it starts, even with no pod. One that
		// is between two of its pods stays so, unless there is a cause.
		a.Health = inProgress(podsNotReady)
	}
	a.subject = job{object.UID, object.CreationTimestamp.Time}
}

func (s job) diagnose(d *diagnosis) {
	if d.Health.Reason == workload.HealthReasonFinished {
		d.Health.Message = endedBy(d.Health.Message, s.cause(d), d.last.Health)
	} else {
		d.blame(s.cause(d))
	}
}

// cause looks at the pods since the last that has succeeded. That of a failed one counts until the next is ready.
func (s job) cause(d *diagnosis) cause {
	all := d.podsOf(s.uid)
	pods := slices.DeleteFunc(slices.Clone(all), func(pod *Pod) bool { return pod.leaving })
	if at := slices.IndexFunc(pods, func(pod *Pod) bool { return pod.phase == corev1.PodSucceeded }); at >= 0 && d.Health.Status != workload.HealthFailed {
		pods = pods[:at]
	}
	return cmp.Or(d.refusal(s.uid, s.created, all), d.firstCause(pods))
}

// endedBy adds the cause to a controller's verdict. If the pod has gone, the last health is all that knows it.
func endedBy(verdict string, c cause, last workload.Health) string {
	switch {
	case c.reason != "":
		return joined(verdict, c.message)
	case !last.Degraded():
		return verdict
	case last.Reason == workload.HealthReasonFinished, last.Reason == workload.HealthReasonRunFailed:
		if strings.HasPrefix(last.Message, verdict) {
			return last.Message
		}
		return verdict
	default:
		return joined(verdict, strings.TrimPrefix(last.Message, currentRun))
	}
}
