package syncer

import (
	"cmp"
	"context"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/internal/workers"
)

// assessHealth puts in the decision whether the copy is running, and why not. quotes are those of the last message.
func assessHealth(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision, quotes *redact.Quotes) (decide.Decision, *redact.Quotes, error) {
	if !d.HasCopy() {
		d.Result.Health = d.Finished()
		return d, nil, nil
	}
	last := d.LastReport()
	next, recheck := diagnose(s, d, last, in.Copy.State().Since)
	if recheck > 0 {
		d = d.Requeue(recheck)
	}
	if rule := s.settings.rules[s.kind]; rule != nil && d.Copy.Deletion == nil {
		source, err := s.withContent(ctx, in.Kind, d.Source)
		if source == nil {
			d.Record = "" // Without its spec there is no verdict, and none must be made up.
			return d.Requeue(askKCPAgain), quotes, err
		}
		object := source.Content.Unpack()
		object.Object["status"] = d.Copy.Status.Unpack().Object
		object.SetGeneration(d.Copy.Generation)
		next.Health = rule.Judge(object)
	}

	switch message, shown := next.Health.Message, last.Health.Message; message {
	case "":
		quotes = nil
	case shown: // It may be the record's own, from which no quote can be learned.
		next.Health.Message = s.redactor().Text(shown)
	default:
		next.Health.Message, quotes = redact.KeepHidden(s.redactor()(), quotes, shown, func(r redact.Scrubber) string { return r.Text(message) })
	}
	if old := last.Health; old.Reason != "" && old.Reason == next.Health.Reason && isSameRevision(d) && !health.IsNews(old.Message, next.Health.Message) {
		next.Health.Message = old.Message
	}
	if next.Warning != "" {
		next.Warning = s.redactor().Text(next.Warning)
	}
	return d.WithReport(next), quotes, nil
}

func isSameRevision(d decide.Decision) bool {
	return d.Previous().AppliedRevision == d.Copy.Stamp.Revision
}

// diagnose completes the copy's own assessment. copiesSince is since when its cache has been current.
func diagnose(s subject, d decide.Decision, last health.Report, copiesSince time.Time) (_ health.Report, recheck time.Duration) {
	assessment := cmp.Or(d.Copy.Assessment, &health.Assessment{Report: health.Report{Health: *d.Copy.Health}})
	if !assessment.NeedsScene() {
		return assessment.Report, 0
	}
	now, state := time.Now(), s.caches.cluster.scenes.state() // The state is read first, so the scene is at least as new.
	scene := s.caches.cluster.scenes.read(s.clusterNamespace)
	if !state.Current {
		// After an outage of the whole cluster, these watches get a hold of their own.
		left := s.caches.policy.Hold - min(now.Sub(state.Since), now.Sub(copiesSince))
		scene.Unreadable, recheck = left <= 0, max(left, 0)
	}
	// An empty cache takes nothing back, but nor does it keep a copy green that says otherwise.
	turnedBad := last.Health.Status == workload.HealthCurrent && last.Health.Reason != workload.HealthReasonWaitingForPod && assessment.Health.Status != workload.HealthCurrent
	if !state.Listed && !scene.Unreadable && d.Previous().Health != nil && isSameRevision(d) && !turnedBad {
		return last, recheck
	}
	next, due := assessment.Diagnose(scene, last, now)
	return next, workers.Sooner(recheck, due)
}
