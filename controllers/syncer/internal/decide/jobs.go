package decide

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/revision"
	"github.com/landfall-project/landfall/report"
)

// Finished returns the last health of a Job that has ended, here or on an earlier target.
func (d Decision) Finished() *workload.Health {
	if health := d.Previous().Health; isFinished(health) {
		return health
	}
	return d.Source.Finished
}

func isFinished(health *workload.Health) bool {
	return health != nil && health.Reason == workload.HealthReasonFinished
}

// handoverPoll is how often to look whether another target has let go of a Job or a CronJob.
const handoverPoll = 2 * time.Second

// takeOverRuns creates a Job or a CronJob so that no run happens on two targets.
func takeOverRuns(in ObjectInput, d Decision, now time.Time) Decision {
	former := in.Others.formerCopy(in.Kind.GroupKind(), d)
	switch {
	case former == nil:
	case in.Kind.GroupKind() == copies.CronJobKind:
		// It is applied now all the same, so that a refusal holds the drain.
		d = d.Requeue(handoverPoll)
		d.Variant.Standby = true
	default:
		d.Result.Warnings = []string{"waiting for the Job to end on " + former.Target.Name}
		return d.write(workload.StatePending).Requeue(handoverPoll)
	}
	return applyObject(in, d, now)
}

// hasRuns reports whether a kind's copy on two targets would do its work twice.
func hasRuns(kind schema.GroupKind) bool { return kind == copies.JobKind || kind == copies.CronJobKind }

// handOverRuns decides on the copy of a Job or a CronJob if it must go so that no run happens twice.
func handOverRuns(in ObjectInput, d Decision, now time.Time) (_ Decision, decided bool) {
	switch {
	case !hasRuns(in.Kind.GroupKind()), !d.HasCopy(), d.Copy.Deletion != nil, in.Paused, isFinished(d.Copy.Health):
		return d, false
	case !in.Namespace.Active:
		return giveUpRuns(in, d, now)
	case d.Variant.Standby:
		return endStandby(in, d, now)
	}
	return d, false
}

// giveUpRuns is for a target that drains. It lets go of a Job that is getting nowhere,
// and of what the Active target has taken over while this one was silent.
func giveUpRuns(in ObjectInput, d Decision, now time.Time) (_ Decision, decided bool) {
	previous := d.Previous()
	switch {
	case previous.Error != nil && previous.Error.Operation == workload.OperationDelete:
	case in.Kind.GroupKind() == copies.JobKind && !previous.HasRun && d.Copy.Health.Status != workload.HealthCurrent && (d.Copy.Suspended || previous.Health.Degraded()):
	case previous.State != workload.StateUnknown:
		return d, false
	case in.Others == nil:
		return d.ask(ReadOthers), true
	case !in.Others.mayHaveTakenOver(in.Kind.GroupKind(), d):
		return d, false
	}
	return d.write(workload.StatePending).try(Delete, workload.OperationDelete, now), true
}

// endStandby deletes a suspended CronJob once no other target has it, so that it is made anew.
// Were it resumed, it would catch up on the last run, which that target has made.
func endStandby(in ObjectInput, d Decision, now time.Time) (_ Decision, decided bool) {
	switch {
	case in.Others == nil:
		return d.ask(ReadOthers), true
	case in.Others.formerCopy(copies.CronJobKind, d) == nil:
		return d.write(workload.StatePending).try(Delete, workload.OperationDelete, now), true
	}
	return d.Requeue(handoverPoll), false
}

// ReportsEnd reports whether a Job has ended here and its source does not say so yet.
// A target that drains must then say it, or the next one would wait for ever.
func (d Decision) ReportsEnd(namespace NamespaceState) bool {
	return !namespace.Active && d.HasCopy() && isFinished(d.Copy.Health) && d.Source.Finished == nil
}

// releaseTTLSoon brings the decision that follows the storing of a Job's end.
func releaseTTLSoon(d Decision) Decision {
	if d.Variant.HoldTTL && d.Copy != nil && isFinished(d.Copy.Health) {
		return d.Requeue(500 * time.Millisecond)
	}
	return d
}

// keepFinished settles a Job that has ended and has no copy. No cluster is left
// to refuse an edit of its spec, and that edit must not pass for one that has run.
func keepFinished(d Decision) Decision {
	previous := d.Previous()
	d.Result.Applied, d.Result.Warnings = previous.AppliedRevision, previous.Warnings

	edited := !revision.SameGeneration(cmp.Or(previous.AppliedRevision, previous.ObservedRevision, d.Source.Revision), d.Source.Revision)
	if previous.AppliedRevision == "" {
		// It ran on an earlier target, so only a refusal tells of an edit before the last.
		edited = edited || d.Source.ShowsImmutable ||
			previous.Error != nil && previous.Error.Reason == workload.ReasonImmutable
	}
	if !edited {
		return d.write(workload.StateSynced)
	}
	return d.fail(report.NewError(workload.OperationUpdate, workload.ReasonImmutable,
		"spec: the Job finished before this edit, and is not run again: delete it, and create it anew"))
}
