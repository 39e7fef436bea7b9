package decide

import (
	"cmp"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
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

// releaseTTLSoon brings the decision that follows the storing of a Job's end.
func releaseTTLSoon(d Decision) Decision {
	if d.Variant.HoldTTL && isFinished(d.Copy.Health) {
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
