package syncer

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/redact"
)

// Pods and Events are not watched, so an unhealthy copy is looked into again and again.
const firstInquiry, slowestInquiry = time.Second, 10 * time.Second

// diagnosis is the last inquiry into one applied revision. The zero diagnosis is none.
type diagnosis struct {
	revision workload.Revision
	cause    health.Cause
	due      time.Time
	interval time.Duration
	// quotes are those of the last health message, whether or not an inquiry gave it.
	quotes *redact.Quotes
}

// assessHealth puts in the decision's result whether the copy is running, and why not.
func assessHealth(ctx context.Context, s subject, d decide.Decision, last diagnosis) (_ decide.Decision, next diagnosis) {
	if !d.HasCopy() {
		d.Result.Health = d.Finished()
		return d, next
	}
	if d.Copy.Inquiry != nil {
		next = diagnose(ctx, s, d, last)
		d = d.Requeue(time.Until(next.due))
	}
	assessed := *d.Copy.Health
	if next.cause.Reason != "" {
		assessed.Reason, assessed.Message = next.cause.Reason, next.cause.Message
		if assessed.Status == workload.HealthCurrent {
			assessed.Status = workload.HealthInProgress
		}
	}
	previous := d.Previous()
	next.quotes = last.quotes
	switch shown := cmp.Or(previous.Health, &workload.Health{}).Message; assessed.Message {
	case "":
		next.quotes = nil
	case shown: // It may be the record's own, from which no quote can be learned.
		assessed.Message = s.redactor().Text(shown)
	default:
		assessed.Message, next.quotes = redact.KeepHidden(s.redactor()(), last.quotes, shown, func(r redact.Scrubber) string { return r.Text(assessed.Message) })
	}
	if old := previous.Health; old != nil && old.Reason != "" && old.Reason == assessed.Reason &&
		previous.AppliedRevision == d.Copy.Stamp.Revision && !health.IsNews(old.Reason, old.Message, assessed.Message) {
		assessed.Message = old.Message
	}
	d.Result.Health = &assessed
	return d, next
}

func diagnose(ctx context.Context, s subject, d decide.Decision, last diagnosis) diagnosis {
	now := time.Now()
	if revision := d.Copy.Stamp.Revision; last.revision != revision {
		// A copy that starts in good time needs no inquiry at all.
		last = diagnosis{revision: revision, due: now.Add(firstInquiry), interval: firstInquiry}
		if previous := d.Previous(); previous.AppliedRevision == revision && previous.Health.Degraded() {
			last.cause = health.Cause{Reason: previous.Health.Reason, Message: previous.Health.Message}
		}
	}
	if now.Before(last.due) {
		return last
	}
	if cause, err := d.Copy.Inquiry.Run(ctx, s.caches.cluster.client.Core, now); err == nil {
		last.cause = cause
	} else {
		log.FromContext(ctx).Info("Cannot find out why a copy is not running", "error", err.Error())
	}
	last.interval = min(last.interval*3/2, slowestInquiry)
	last.due = now.Add(last.interval)
	return last
}
