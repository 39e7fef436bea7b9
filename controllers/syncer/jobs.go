package syncer

import (
	"cmp"
	"strings"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/report"
)

// finished returns the last health of a Job that has ended, here or on an earlier target.
func (o *objectPass) finished() *workload.Health {
	if health := o.previous().Health; isFinished(health) {
		return health
	}
	return o.source.finished
}

func isFinished(health *workload.Health) bool {
	return cmp.Or(health, healthy).Reason == workload.HealthReasonFinished
}

// releaseTTLSoon brings the pass that follows the storing of a Job's end.
func (o *objectPass) releaseTTLSoon() {
	if isFinished(o.copy.health) && o.variant().holdTTL {
		o.again(500 * time.Millisecond)
	}
}

// leaveFinished settles a Job that has ended and has no copy. No cluster is left
// to refuse an edit of its spec, and that edit must not pass for one that has run.
func (o *objectPass) leaveFinished() workload.State {
	previous := o.previous()
	o.result.Applied, o.result.Warnings = previous.AppliedRevision, previous.Warnings

	edited := !sameGeneration(cmp.Or(previous.AppliedRevision, previous.ObservedRevision, o.source.revision), o.source.revision)
	if previous.AppliedRevision == "" {
		// It ran on an earlier target, so only a refusal tells of an edit before the last.
		shown, _ := o.source.content.unpack()["status"].(map[string]any)
		edited = edited || copies.Status(shown).FailedWith(workload.ReasonImmutable) ||
			previous.Error != nil && previous.Error.Reason == workload.ReasonImmutable
	}
	if !edited {
		return workload.StateSynced
	}
	o.block(report.NewError(workload.OperationUpdate, workload.ReasonImmutable,
		"spec: the Job finished before this edit, and is not run again: delete it, and create it anew"))
	return workload.StateFailed
}

// sameGeneration compares two revisions of an object that has a generation, less
// the digest of labels and annotations that they end with.
func sameGeneration(a, b workload.Revision) bool {
	generation := func(r workload.Revision) workload.Revision { return r[:strings.LastIndexByte(string(r), '-')+1] }
	return generation(a) == generation(b)
}
