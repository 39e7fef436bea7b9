package syncer

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/report"
)

// manyFailures asks a policy for its longest wait.
const manyFailures = 1000

// recordWriter makes a record say what a decision says.
type recordWriter struct {
	events  *eventSender
	outages *outages
}

// update writes or deletes the record, and returns the decision with the record as it then is.
func (w *recordWriter) update(ctx context.Context, s subject, d decide.Decision) (decide.Decision, error) {
	switch {
	case s.home == nil, d.Record == "":
		return d, nil
	case d.Record == decide.DeleteRecord:
		return d, report.Writer{Client: s.home.Client, Target: s.caches.target}.Remove(ctx, d.Stored.Object)
	default:
		return w.write(ctx, s, d)
	}
}

// writeFirst writes the record if the decision needs that before its action.
func (w *recordWriter) writeFirst(ctx context.Context, s subject, d decide.Decision) (decide.Decision, error) {
	if s.home == nil || !d.RecordFirst || d.Action == "" {
		return d, nil
	}
	return w.write(ctx, s, d)
}

func (w *recordWriter) write(ctx context.Context, s subject, d decide.Decision) (decide.Decision, error) {
	now, previous := time.Now(), d.Previous()
	next, changed := s.recordStatus(d, now)
	if next.Error != nil {
		d = d.Requeue(s.caches.policy.RetryAfter(next.Error, manyFailures, now)) // Time alone can end a hold or change the actor.
	}
	if !changed {
		return d, nil
	}
	var version string
	if d.Stored != nil {
		version = d.Stored.ResourceVersion
	}
	written, err := report.Writer{Client: s.home.Client, Target: s.caches.target}.Write(ctx, s.reference(d.UID), version, next)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return d, nil // The namespace's own record takes over.
	} else if err != nil {
		return d, err
	}
	before := d.Stored
	d.Stored = s.records().Observe(written)
	s.caches.queue.enqueueWaiting(s.key, before, d.Stored) // The watch will not tell of what it has observed.
	if d.Source != nil && previous.ObservedRevision != next.ObservedRevision {
		reportSeconds.Observe(time.Since(d.Source.Seen).Seconds())
	}
	w.events.announce(s, s.caches.target, d.UID, previous, &next)
	return d, nil
}

// noteResult tells the heartbeat whether kcp has kept a record from being brought up to date, and
// returns err. With no record the object is pending anyway, and the cause may be the tenant's own quota.
func (w *recordWriter) noteResult(k key, d decide.Decision, err error) error {
	if d.Stored == nil {
		w.outages.records.Note(k, nil)
	} else {
		w.outages.records.Note(k, err)
	}
	return err
}
