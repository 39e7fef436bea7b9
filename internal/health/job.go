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
		d.Health.Message = d.endedBy(d.Health.Message, s.cause(d), d.last.Health.Reason == workload.HealthReasonFinished)
	} else {
		d.blame(s.activeCause(d))
	}
}

func (s job) cause(d *diagnosis) cause {
	c, _ := s.examine(d)
	return c
}

// activeCause keeps the last one while there is no pod. The controller deletes them before it says that the Job has failed.
func (s job) activeCause(d *diagnosis) cause {
	if c, hasPods := s.examine(d); c.reason != "" || hasPods {
		return c
	}
	return d.lastActiveCause()
}

// examine looks at the pods since the last that has succeeded. The cause of a failed one counts until the next is ready.
func (s job) examine(d *diagnosis) (_ cause, hasPods bool) {
	pods := d.podsOf(s.uid)
	refused := d.refusal(s.uid, s.created, pods)
	pods = slices.DeleteFunc(pods, func(pod *Pod) bool { return pod.leaving }) // Their containers are being killed.
	hasPods = len(pods) > 0
	if at := slices.IndexFunc(pods, func(pod *Pod) bool { return pod.phase == corev1.PodSucceeded }); at >= 0 && d.Health.Status != workload.HealthFailed {
		pods = pods[:at]
	}
	return cmp.Or(refused, d.firstCause(pods)), hasPods
}

// lastActiveCause returns that of the last Report, if it was about a Job or a run that had not ended.
func (d *diagnosis) lastActiveCause() cause {
	last := d.last.Health
	if !last.Degraded() || last.Reason == workload.HealthReasonFinished || last.Reason == workload.HealthReasonRunFailed {
		return cause{}
	}
	return cause{last.Reason, strings.TrimPrefix(last.Message, currentRun)}
}

// endedBy adds the cause to a controller's verdict. If the pod has gone, the last Report
// is all that knows it. known is true if that was already about this very end.
func (d *diagnosis) endedBy(verdict string, c cause, known bool) string {
	switch {
	case c.reason != "":
		return joined(verdict, c.message)
	case !known:
		return joined(verdict, d.lastActiveCause().message)
	case strings.HasPrefix(d.last.Health.Message, verdict):
		return d.last.Health.Message
	default:
		return verdict
	}
}
