package syncer

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

// Pods and Events are not watched, so an unhealthy copy is looked into again and again.
const firstInquiry, slowestInquiry = time.Second, 10 * time.Second

// diagnosis is the last inquiry into one applied revision.
type diagnosis struct {
	revision workload.Revision
	cause    health.Cause
	due      time.Time
	interval time.Duration
}

// assess puts the copy's health in the result.
func (o *objectPass) assess(ctx context.Context) {
	if o.copy == nil || o.copy.stamp.UID != o.uid {
		o.memory.diagnosis, o.result.Health = nil, o.finished()
		return
	}
	o.releaseTTLSoon()
	assessed := *o.copy.health
	if cause := o.diagnose(ctx); cause.Reason != "" {
		assessed.Reason, assessed.Message = cause.Reason, cause.Message
		if assessed.Status == workload.HealthCurrent {
			assessed.Status = workload.HealthInProgress
		}
	}

	if assessed.Message != "" {
		assessed.Message = o.redactor(assessed.Degraded()).Text(assessed.Message)
	}
	previous := o.previous()
	if old := previous.Health; old != nil && old.Reason != "" && old.Reason == assessed.Reason &&
		previous.AppliedRevision == o.copy.stamp.Revision && !health.IsNews(old.Reason, old.Message, assessed.Message) {
		assessed.Message = old.Message
	}
	o.result.Health = &assessed
}

func (o *objectPass) diagnose(ctx context.Context) health.Cause {
	if o.copy.inquiry == nil {
		o.memory.diagnosis = nil
		return health.Cause{}
	}
	now, d := time.Now(), o.memory.diagnosis
	if d == nil || d.revision != o.copy.stamp.Revision {
		// A copy that starts in good time needs no inquiry at all.
		d = &diagnosis{revision: o.copy.stamp.Revision, due: now.Add(firstInquiry), interval: firstInquiry}
		if previous := o.previous(); previous.AppliedRevision == d.revision && previous.Health.Degraded() {
			d.cause = health.Cause{Reason: previous.Health.Reason, Message: previous.Health.Message}
		}
		o.memory.diagnosis = d
	}
	if !now.Before(d.due) {
		if cause, err := o.copy.inquiry.Run(ctx, o.cluster.core, now); err == nil {
			d.cause = cause
		} else {
			log.FromContext(ctx).Info("Cannot find out why a copy is not running", "error", err.Error())
		}
		d.interval = min(d.interval*3/2, slowestInquiry)
		d.due = now.Add(d.interval)
	}
	o.again(d.due.Sub(now))
	return d.cause
}
