package syncer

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
	// digest is that of the copy as last repaired.
	digest string
}

// noteRepair ends a fight over a copy, which would otherwise go on as fast as both
// sides can write. From then on the result is a Conflict.
func (o *objectPass) noteRepair() {
	now, r := time.Now(), o.memory.repairs
	if r == nil || r.revision != o.source.revision || r.count <= mostRepairs && now.Sub(r.last) > repairGap {
		r = &repairs{revision: o.source.revision}
	}
	r.count, r.last, r.digest, o.memory.repairs = r.count+1, now, o.digest, r
	if r.count > mostRepairs {
		o.blockOnContest(repairGap)
	}
}

// isContested keeps that Conflict until a repair has lasted, and lets one repair through each backoff.
func (o *objectPass) isContested(v variant) bool {
	r := o.memory.repairs
	if r == nil || r.revision != o.source.revision || r.count <= mostRepairs {
		return false
	}
	wait, intact := o.options.Policy.MaxBackoff, o.copy != nil && v.digest(o.copy) == r.digest
	if intact {
		wait = repairGap
	}
	if wait -= time.Since(r.last); wait > 0 {
		o.blockOnContest(wait)
	} else if intact {
		o.memory.repairs = nil
	}
	return wait > 0
}

func (o *objectPass) blockOnContest(wait time.Duration) {
	o.again(wait)
	o.block(report.NewError(workload.OperationUpdate, workload.ReasonConflict,
		"something on the cluster keeps changing or deleting the copy: remove any field that a controller sets from the manifest"))
}
