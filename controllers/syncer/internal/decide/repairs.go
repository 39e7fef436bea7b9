package decide

import (
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

// More repairs than this, each hard on the last, mean that a controller on the
// cluster wants a field otherwise. People are not that quick for that long.
const mostRepairs, repairGap = 10, 2 * time.Second

// repairs counts the applies in a row of a revision that was applied already.
type repairs struct {
	revision workload.Revision
	count    int
	last     time.Time
	// fields are those of the copy as last repaired.
	fields string
}

// countRepair ends a fight over a copy, which would otherwise go on as fast as both
// sides can write. From then on the result is a Conflict.
func countRepair(d Decision, now time.Time) Decision {
	r := d.Retry.repairs
	if r.revision != d.Result.Revision || r.count <= mostRepairs && now.Sub(r.last) > repairGap {
		r.count = 0
	}
	if d.Retry.repairs = (repairs{d.Result.Revision, r.count + 1, now, d.Copy.Fields}); r.count >= mostRepairs {
		return contested(d, repairGap)
	}
	return d
}

// holdRepair keeps that Conflict until a repair has lasted, and lets one repair through each backoff.
func holdRepair(d Decision, now time.Time) (_ Decision, held bool) {
	r := d.Retry.repairs
	if r.revision != d.Result.Revision || r.count <= mostRepairs {
		return d, false
	}
	wait, intact := d.target.Policy.MaxBackoff, d.Copy != nil && d.Copy.Fields == r.fields
	if intact {
		wait = repairGap
	}
	if wait -= now.Sub(r.last); wait > 0 {
		return contested(d, wait), true
	}
	if intact {
		d.Retry.repairs = repairs{}
	}
	return d, false
}

func contested(d Decision, wait time.Duration) Decision {
	if d.Source == nil {
		return d.Requeue(wait).fail(report.NewError(workload.OperationUpdate, workload.ReasonNamespaceUnavailable,
			"something on the cluster keeps changing the namespace or its guardrails"))
	}
	return d.Requeue(wait).fail(report.NewError(workload.OperationUpdate, workload.ReasonConflict,
		"something on the cluster keeps changing or deleting the copy: remove any field that a controller sets from the manifest"))
}
