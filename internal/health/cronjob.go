package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

const (
	// mostRuns is the limit of a record's list.
	mostRuns = 5
	shortTTL = 10 // seconds

	currentRun = "its current run: "
	refusedRun = "a run is refused: "
	lastRun    = "its last run has failed"
)

// Run is what is kept of a CronJob's Job.
type Run struct {
	Owner Reference
	job
	phase workload.RunPhase
	// verdict is its controller's on one that has failed.
	verdict string
	// idle is true if it is active and has no pod that is ready.
	idle bool
}

// NewRun keeps what a diagnosis needs, or returns nil for a Job that no CronJob has made.
func NewRun(object *unstructured.Unstructured) *Run {
	run := &Run{Owner: ControllerOf(object), job: job{object.GetUID(), object.GetCreationTimestamp().Time}, phase: workload.RunActive}
	if run.Owner.Kind != copies.CronJobKind {
		return nil
	}
	switch finished := Finished(object); {
	case finished == nil:
		ready, _, _ := unstructured.NestedInt64(object.Object, "status", "ready")
		run.idle = ready == 0
	case finished.Status == workload.HealthCurrent:
		run.phase = workload.RunSucceeded
	default:
		run.phase, run.verdict = workload.RunFailed, finished.Message
	}
	return run
}

type cronJob struct {
	uid                          types.UID
	name                         string
	applied                      time.Time
	lastScheduled, lastSucceeded time.Time
	active                       []string
	suspended                    bool
	// expires is true if its runs have a short TTL, and so can go before its controller has seen how they ended.
	expires bool
}

func assessCronJob(object *batchv1.CronJob, a *Assessment) {
	subject := cronJob{
		uid: object.UID, name: object.Name, applied: appliedAt(object), suspended: ptr.Deref(object.Spec.Suspend, false),
		lastScheduled: cmp.Or(object.Status.LastScheduleTime, &metav1.Time{}).Time, lastSucceeded: cmp.Or(object.Status.LastSuccessfulTime, &metav1.Time{}).Time,
		expires: ptr.Deref(object.Spec.JobTemplate.Spec.TTLSecondsAfterFinished, shortTTL) < shortTTL,
	}
	for _, run := range object.Status.Active {
		subject.active = append(subject.active, run.Name)
	}
	if subject.suspended {
		a.Health = workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonSuspended, Message: "it is suspended"}
	}
	a.subject = subject
}

// scheduled reads a run's time from its name, which ends in that as a number of minutes.
func (s cronJob) scheduled(name string) (_ time.Time, found bool) {
	minutes, found := ordinalOf(name, s.name)
	return time.Unix(int64(minutes)*60, 0), found
}

func (d *diagnosis) lastRuns() []workload.Run {
	return cmp.Or(d.last.OnCluster, &workload.OnCluster{}).Runs
}

// runs returns them newest first. The cluster may keep none, so it adds those that the last Report has.
func (s cronJob) runs(d *diagnosis) (runs []workload.Run) {
	for name, run := range d.Runs {
		if _, regular := s.scheduled(name); regular && run.Owner.UID == s.uid {
			runs = append(runs, workload.Run{Name: name, Phase: run.phase})
		}
	}
	for _, run := range d.lastRuns() {
		switch due, _ := s.scheduled(run.Name); {
		case d.Runs[run.Name] != nil, s.lastScheduled.IsZero():
			continue
		case run.Phase != workload.RunActive, slices.Contains(s.active, run.Name), s.lastScheduled.Before(due):
		case !s.lastSucceeded.Before(due):
			run.Phase = workload.RunSucceeded
		case s.expires:
			continue
		default:
			run.Phase = workload.RunFailed
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b workload.Run) int { return cmp.Compare(b.Name, a.Name) })
	return runs
}

func (s cronJob) diagnose(d *diagnosis) {
	runs := s.runs(d)
	if len(runs) > 0 {
		d.OnCluster = &workload.OnCluster{Runs: runs[:min(len(runs), mostRuns)]}
	}
	switch {
	case s.suspended:
	case d.Unreadable:
		d.Health = workload.Health{Status: workload.HealthUnknown, Message: "the syncer cannot watch its runs: ask the operator"}
	default:
		s.judge(d, runs)
	}
}

func (s cronJob) judge(d *diagnosis, runs []workload.Run) {
	var newest time.Time
	if len(runs) > 0 {
		newest = cmp.Or(d.Runs[runs[0].Name], &Run{}).created
	}
	if refusal := d.latest(about(s.uid, "FailedCreate")); refusal != nil && refusal.time.After(newest) && refusal.time.After(s.lastSucceeded) {
		d.blame(cause{workload.HealthReasonRunFailed, refusedRun + preamble.ReplaceAllString(refusal.message, "")})
		return
	}
	// The Event expires long before a nightly run is due again.
	if last := d.last.Health; strings.HasPrefix(last.Message, refusedRun) && (len(runs) == 0 || slices.ContainsFunc(d.lastRuns(), func(run workload.Run) bool { return run.Name == runs[0].Name })) {
		d.blame(cause{last.Reason, last.Message})
		return
	}
	for _, listed := range runs {
		due, _ := s.scheduled(listed.Name)
		switch run := d.Runs[listed.Name]; {
		case listed.Phase == workload.RunSucceeded, run == nil && s.lastSucceeded.After(due):
			return
		case listed.Phase == workload.RunFailed:
			verdict, own := lastRun, cause{}
			if run != nil {
				verdict, own = joined(lastRun, run.verdict), run.cause(d)
			}
			d.blame(cause{workload.HealthReasonRunFailed, d.endedBy(verdict, own, slices.Contains(d.lastRuns(), listed))})
			// An edit since then may have mended it.
			if due.After(s.applied) {
				d.Health.Status = workload.HealthFailed
			}
			return
		case run != nil && run.idle:
			if c := run.activeCause(d); c.reason != "" {
				d.blame(cause{c.reason, currentRun + c.message})
				return
			}
		}
	}
}
