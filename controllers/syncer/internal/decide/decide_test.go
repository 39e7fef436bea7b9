package decide_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

var (
	start  = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)
	now    = start.Add(time.Hour)
	target = decide.Target{Redactor: report.Redactor{}, ReachableSince: start, Policy: report.Policy{}.WithDefaults()}

	forbidden = cached.State{Since: start, Err: apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New(`User "syncer" cannot list resource "things" in API group "" at the cluster scope`))} //nolint:staticcheck // The API server writes it so.
	notServed = cached.State{Since: start, Err: apierrors.NewGenericServerResponse(404, "GET", schema.GroupResource{}, "", "", 0, false)}
)

const older, current = workload.Revision("v1:u:g1-a"), workload.Revision("v1:u:g2-a")

// brief is a decision as tests compare it: what is asked of the cluster, and what the record would then say.
type brief struct {
	Action      decide.Action
	RecordFirst bool
	// Record is a state, followed by the reason of an error, or "deleted". It is empty if the record is left alone.
	Record          string
	Scale           decide.Scale
	Standby, Orphan bool
}

func briefOf(d decide.Decision) brief {
	b := brief{Action: d.Action, RecordFirst: d.RecordFirst, Scale: d.Scale, Standby: d.Variant.Standby, Orphan: d.Orphan}
	switch status, _ := d.Status(now); {
	case d.Record == decide.DeleteRecord:
		b.Record = "deleted"
	case d.Record == "":
	case status.Error != nil:
		b.Record = string(status.State) + " " + string(status.Error.Reason)
	default:
		b.Record = string(status.State)
	}
	return b
}

// scene is an object, its copy and its record, all in order until a case changes them.
type scene struct {
	decide.ObjectInput
	source *decide.Source
	copy   *decide.Copy
	record *records.Record
	retry  decide.Retry
	// These are the states of their caches.
	sources, copies, records cached.State
}

func inOrder() *scene {
	known := cached.Known(0).State()
	s := &scene{
		ObjectInput: decide.ObjectInput{
			Target: target, Kind: provider.Kind{Group: "apps", Kind: "Deployment"}, Listed: true,
			Namespace:  decide.NamespaceState{Phase: decide.Placed, Ready: true, Active: true, WritesStatus: true},
			Autoscaled: cached.Known(false), SourceAutoscaled: cached.Known(false), AccountPending: cached.Known(false),
		},
		source:  &decide.Source{UID: "u", Revision: current, Replicas: new(int64(1)), Seen: now},
		copy:    &decide.Copy{Stamp: copies.Stamp{UID: "u", Revision: current}, Version: "7", Fields: "f", Replicas: &decide.Replicas{Count: 1, Applied: true}},
		sources: known, copies: known, records: known,
	}
	s.record = &records.Record{
		RecordSpec: workload.RecordSpec{Object: workload.ObjectReference{UID: "u"}},
		Status:     workload.RecordStatus{State: workload.StateSynced, ObservedRevision: current, AppliedRevision: current, AppliedDigest: decide.Variant{}.Digest(s.copy)},
	}
	return s
}

func (s *scene) decide(retry decide.Retry, at time.Time) decide.Decision {
	s.Source, s.Copy, s.Record = cached.In(s.sources, s.source), cached.In(s.copies, s.copy), cached.In(s.records, s.record)
	return decide.Object(s.ObjectInput, retry, at)
}

func edited(s *scene) {
	s.copy.Stamp.Revision, s.record.Status.ObservedRevision, s.record.Status.AppliedRevision = older, older, older
}
func missing(s *scene)     { s.source = nil }
func uncopied(s *scene)    { s.copy, s.record = nil, nil }
func unplaced(s *scene)    { s.Namespace = decide.NamespaceState{Phase: decide.Unplaced} }
func unlisted(s *scene)    { s.Listed, s.copies = false, cached.State{} }
func paused(s *scene)      { s.Paused = true }
func remade(s *scene)      { s.source.UID, s.source.Revision = "new", "v1:new:g1-a" }
func claim(s *scene)       { s.Kind, s.copy.Replicas = provider.Kind{Kind: "PersistentVolumeClaim"}, nil }
func job(s *scene)         { s.Kind, s.copy.Replicas = provider.Kind{Group: "batch", Kind: "Job"}, nil }
func cronJob(s *scene)     { s.Kind, s.copy.Replicas = provider.Kind{Group: "batch", Kind: "CronJob"}, nil }
func statefulSet(s *scene) { s.Kind.Kind = "StatefulSet" }
func standby(s *scene)     { s.copy.Standby = true }
func damaged(s *scene)     { s.copy.Stamp = copies.Stamp{} }
func vanished(s *scene)    { s.copy = nil }
func foundLive(s *scene)   { s.retry = foundNothing }
func listed(s *scene)      { s.VolumeListed = true }
func drains(s *scene)      { s.Namespace.Active = false }
func starting(s *scene) {
	s.copy.Health = &workload.Health{Status: workload.HealthInProgress}
	s.record.Status.AppliedDigest = decide.Variant{HoldTTL: true}.Digest(s.copy)
}
func suspended(s *scene) { s.copy.Suspended = true }
func wasSilent(s *scene) { s.record.Status.State = workload.StateUnknown }
func lost(s *scene)      { s.Namespace.Loss = "lost" }

var foundNothing = decide.Decision{}.After(decide.Outcome{Postponed: time.Millisecond, Found: &decide.Found{}}, now).Retry

func others(found ...decide.OtherRecord) func(*scene) {
	return func(s *scene) { s.Others = &decide.Others{Records: found} }
}

func copyOn(kind string, changes ...func(*decide.OtherRecord)) decide.OtherRecord {
	other := decide.OtherRecord{Record: &records.Record{Status: workload.RecordStatus{State: workload.StateSynced, AppliedRevision: current}}}
	other.Object, other.Target.Name = workload.ObjectReference{Kind: kind, UID: "u"}, "east"
	for _, change := range changes {
		change(&other)
	}
	return other
}

func twoVolumes(changes ...func(*decide.OtherRecord)) decide.OtherRecord {
	other := copyOn("Namespace", changes...)
	other.Status.Volumes = 2
	return other
}

func active(o *decide.OtherRecord) { o.Active = true }
func silent(o *decide.OtherRecord) { o.Status.State = workload.StateUnknown }
func refused(o *decide.OtherRecord) {
	o.Status = workload.RecordStatus{State: workload.StateFailed, Error: &workload.SyncError{}}
}

func stuck(s *scene) {
	s.record.Status.Health = &workload.Health{Reason: workload.HealthReasonImagePullFailed}
}

func autoscaled(s *scene) {
	s.Autoscaled, s.copy.Replicas = cached.Known(true), &decide.Replicas{Count: 5}
}
func finished(s *scene) {
	s.copy, s.record.Status.Health = nil, &workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonFinished}
}

func TestObject(t *testing.T) {
	type changes = []func(*scene)
	var (
		nothing = brief{}
		applies = brief{Action: decide.Apply, Record: "Synced"}
		givesUp = brief{Action: decide.Delete, Record: "Pending"}
		scaled  = func(scale decide.Scale) brief { return brief{Action: decide.Apply, Record: "Synced", Scale: scale} }
		says    = func(record string) brief { return brief{Record: record} }
		scalers = func(state cached.State) func(*scene) {
			return func(s *scene) { s.Autoscaled = cached.In(state, false) }
		}
	)
	for reason, c := range map[string]struct {
		changes changes
		want    brief
	}{
		"in order":                         {nil, says("Synced")},
		"new":                              {changes{uncopied}, applies},
		"edited":                           {changes{edited}, applies},
		"changed on the cluster":           {changes{func(s *scene) { s.copy.Fields = "g" }}, applies},
		"edited while paused":              {changes{edited, paused}, says("Pending")},
		"its namespace is not ready":       {changes{uncopied, func(s *scene) { s.Namespace.Ready = false }}, nothing},
		"its namespace is refused":         {changes{uncopied, func(s *scene) { s.Namespace.Reason = workload.ReasonQuotaExceeded }}, says("Failed QuotaExceeded")},
		"its account goes first":           {changes{uncopied, func(s *scene) { s.AccountPending = cached.Known(true) }}, nothing},
		"the target does not list it":      {changes{unlisted}, says("Failed APINotServed")},
		"made again":                       {changes{remade}, brief{Action: decide.Delete, Record: "Pending"}},
		"a claim made again":               {changes{claim, remade}, says("Failed Conflict")},
		"a claim that adopts":              {changes{claim, remade, func(s *scene) { s.source.AdoptsVolume = true }}, applies},
		"a Job on a target that drains":    {changes{job, uncopied, func(s *scene) { s.Namespace.Active = false }}, says("Pending")},
		"a finished Job is not run again":  {changes{job, finished}, says("Synced")},
		"nor does its edit pass for a run": {changes{job, edited, finished}, says("Failed Immutable")},

		"sources are loading":     {changes{missing, func(s *scene) { s.sources = cached.State{} }}, nothing},
		"sources have failed":     {changes{missing, func(s *scene) { s.sources = forbidden }}, nothing},
		"records have failed":     {changes{job, finished, func(s *scene) { s.records = forbidden }}, nothing},
		"copies are loading":      {changes{edited, func(s *scene) { s.copies = cached.State{} }}, nothing},
		"copies have failed":      {changes{edited, func(s *scene) { s.copies = forbidden }}, says("Failed Forbidden")},
		"Secrets are loading":     {changes{edited, func(s *scene) { s.SecretsLoading = true }}, nothing},
		"accounts are not known":  {changes{edited, func(s *scene) { s.AccountPending = cached.Value[bool]{} }}, nothing},
		"the namespace is hidden": {changes{missing, func(s *scene) { s.Namespace = decide.NamespaceState{} }}, nothing},

		"autoscalers are loading":        {changes{autoscaled, edited, scalers(cached.State{})}, nothing},
		"autoscalers have failed":        {changes{autoscaled, edited, scalers(forbidden)}, says("Failed Forbidden")},
		"which an intact copy outlasts":  {changes{autoscaled, scalers(forbidden), func(s *scene) { s.record.Status.AppliedDigest = decide.Variant{Autoscaled: true}.Digest(s.copy) }}, says("Synced")},
		"the cluster has no autoscalers": {changes{edited, scalers(notServed)}, applies},
		"or says so after one scaled it": {changes{autoscaled, edited, scalers(notServed)}, says("Failed APINotServed")},
		"an autoscaler has scaled it":    {changes{autoscaled, edited}, scaled(decide.Scale{Omit: true})},
		"an autoscaler has yet to":       {changes{edited, func(s *scene) { s.Autoscaled = cached.Known(true) }}, scaled(decide.Scale{Replicas: new(int64(1)), IfVersion: "7"})},
		"the tenant stops it":            {changes{autoscaled, edited, func(s *scene) { *s.source.Replicas = 0 }}, applies},
		"the tenant starts it":           {changes{autoscaled, edited, func(s *scene) { s.copy.Replicas.Count = 0 }}, applies},
		"a move keeps its capacity":      {changes{uncopied, func(s *scene) { s.source.Running, s.SourceAutoscaled = 5, cached.Known(true) }}, scaled(decide.Scale{Replicas: new(int64(5))})},
		"and waits to know of it":        {changes{uncopied, func(s *scene) { s.source.Running, s.SourceAutoscaled = 5, cached.Value[bool]{} }}, nothing},

		"missing needs evidence":            {changes{missing}, brief{Action: decide.DeleteIfGone}},
		"missing while paused":              {changes{missing, paused}, nothing},
		"and not yet recorded":              {changes{missing, paused, func(s *scene) { s.record = nil }}, says("Deleting")},
		"skipped":                           {changes{func(s *scene) { s.source.Skipped = true }}, brief{Action: decide.Delete, RecordFirst: true}},
		"unplaced":                          {changes{unplaced}, brief{Action: decide.Delete, RecordFirst: true}},
		"unplaced, and placed again":        {changes{unplaced, func(s *scene) { s.PlacedAgain = true }}, nothing},
		"its copy has gone":                 {changes{missing, vanished, foundLive}, says("deleted")},
		"or only its label has":             {changes{missing, vanished}, brief{Action: decide.Find}},
		"a finalizer holds its copy":        {changes{missing, func(s *scene) { s.copy.Deletion = &decide.Deletion{Since: start} }}, says("Failed Unknown")},
		"its copy cannot be watched":        {changes{missing, func(s *scene) { s.copies = forbidden }}, says("Failed Forbidden")},
		"its copy is of a dropped kind":     {changes{missing, unlisted}, says("Failed APINotServed")},
		"which goes with its namespace":     {changes{unplaced, unlisted}, says("deleted")},
		"an unlisted kind has no copy":      {changes{missing, unlisted, func(s *scene) { s.record.Status.AppliedRevision = "" }}, says("deleted")},
		"nor has one that is not served":    {changes{missing, func(s *scene) { s.copies = notServed }}, says("deleted")},
		"an unplaced claim stays":           {changes{claim, unplaced}, says("Retained")},
		"a missing claim waits for the hub": {changes{claim, missing}, nothing},
		"which needs its record":            {changes{claim, missing, func(s *scene) { s.record = nil }}, says("Retained")},
		"a claim that the hub confirms":     {changes{claim, missing, func(s *scene) { s.record.ClaimDeleted = true }}, brief{Action: decide.DeleteIfGone}},
		"leaves its namespace's list first": {changes{claim, missing, listed, func(s *scene) { s.record.ClaimDeleted = true }}, nothing},

		"a damaged stamp is repaired":         {changes{damaged}, applies},
		"also a claim's":                      {changes{claim, damaged}, applies},
		"unless it may be an earlier claim's": {changes{claim, damaged, remade}, says("Failed Conflict")},

		"a listed claim is looked for":          {changes{claim, listed, vanished}, brief{Action: decide.Find}},
		"and is not made again":                 {changes{claim, listed, vanished, foundLive}, nothing},
		"the cluster's own is left to conflict": {changes{claim, listed, uncopied, others(), func(s *scene) { s.Volume = &decide.VolumeClaim{} }}, applies},
		"a lost claim fails":                    {changes{claim, listed, vanished, lost}, says("Failed VolumeLost")},
		"as does what would replace it":         {changes{statefulSet, uncopied, lost}, says("Failed VolumeLost")},
		"a loss stops no edit":                  {changes{statefulSet, edited, lost}, applies},
		"nor what makes no volume":              {changes{uncopied, lost}, applies},
		"a first volume needs evidence":         {changes{claim, uncopied}, brief{Action: decide.ReadOthers}},
		"a second needs none":                   {changes{claim, uncopied, func(s *scene) { s.Namespace.MayAddVolumes = true }}, applies},
		"there are none elsewhere":              {changes{claim, uncopied, others()}, applies},
		"they were left elsewhere":              {changes{statefulSet, uncopied, others(twoVolumes())}, says("Failed VolumesHeld")},
		"it runs on both targets at once":       {changes{claim, uncopied, others(twoVolumes(active))}, applies},

		"a new Job asks who has it":        {changes{job, uncopied}, brief{Action: decide.ReadOthers}},
		"and waits for its run":            {changes{job, uncopied, others(copyOn("Job"))}, says("Pending")},
		"unless its target is long silent": {changes{job, uncopied, others(copyOn("Job", silent))}, applies},
		"or it is meant to run on both":    {changes{job, uncopied, others(copyOn("Job", active))}, applies},
		"a CronJob that is new everywhere": {changes{cronJob, uncopied, others()}, applies},
		"a CronJob stands by":              {changes{cronJob, uncopied, others(copyOn("CronJob"))}, brief{Action: decide.Apply, Record: "Synced", Standby: true}},
		"also through an edit":             {changes{cronJob, standby, edited, others(copyOn("CronJob"))}, brief{Action: decide.Apply, Record: "Synced", Standby: true}},
		"and is made anew to take over":    {changes{cronJob, standby, others()}, brief{Action: decide.Delete, Record: "Pending", Standby: true}},
		"but not on a target that drains":  {changes{cronJob, standby, others(), func(s *scene) { s.Namespace.Active = false }}, brief{Record: "Synced", Standby: true}},

		"a Job that is starting stays for the drain": {changes{job, drains, starting}, says("Synced")},
		"one that cannot start is given up":          {changes{job, drains, starting, stuck}, givesUp},
		"as is a suspended one":                      {changes{job, drains, starting, suspended}, givesUp},
		"unless it has run":                          {changes{job, drains, starting, suspended, func(s *scene) { s.record.Status.HasRun = true }}, says("Synced")},
		"or its target does not drain":               {changes{job, starting, stuck}, says("Synced")},
		"a target that was silent asks":              {changes{cronJob, drains, wasSilent}, brief{Action: decide.ReadOthers}},
		"and gives up what was taken over":           {changes{cronJob, drains, wasSilent, others(copyOn("CronJob", active))}, givesUp},
		"but not what was refused":                   {changes{cronJob, drains, wasSilent, others(copyOn("CronJob", active, refused))}, says("Synced")},
		"or has nowhere else to run":                 {changes{cronJob, drains, wasSilent, others()}, says("Synced")},
		"a drain makes no StatefulSet":               {changes{statefulSet, drains, uncopied}, says("Pending")},

		"deleted without its dependents": {changes{missing, func(s *scene) { s.Orphaned = "u" }}, brief{Action: decide.DeleteIfGone, Orphan: true}},
		"and made again at once":         {changes{remade, func(s *scene) { s.Orphaned = "u" }}, brief{Action: decide.Delete, Record: "Pending", Orphan: true}},
		"as an earlier one was":          {changes{missing, func(s *scene) { s.Orphaned = "earlier" }}, brief{Action: decide.DeleteIfGone}},
	} {
		s := inOrder()
		for _, change := range c.changes {
			change(s)
		}
		if diff := cmp.Diff(c.want, briefOf(s.decide(s.retry, now))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestFailedAttemptWaitsItsTurn(t *testing.T) {
	for reason, wait := range map[workload.Reason]time.Duration{workload.ReasonAdmissionDenied: time.Second, workload.ReasonInvalid: 12 * time.Minute} {
		s := inOrder()
		edited(s)
		failed := s.decide(decide.Retry{}, now).After(decide.Outcome{Error: report.NewError(workload.OperationUpdate, reason, "no")}, now)
		s.record.Status, _ = failed.Status(now)
		if d := s.decide(failed.Retry, now.Add(wait/4)); d.Action != "" || briefOf(d).Record != "Failed "+string(reason) {
			t.Errorf("%s: before it is due: %+v", reason, briefOf(d))
		}
		due := s.decide(failed.Retry, now.Add(wait))
		if due.Action != decide.Apply || !due.IsRetry {
			t.Errorf("%s: when it is due: %+v", reason, briefOf(due))
		}
		turn := now.Add(time.Hour)
		if d := s.decide(due.Throttled(turn, now.Add(wait)).Retry, turn); d.Action != decide.Apply || d.IsRetry {
			t.Errorf("%s: at its turn it needs another", reason)
		}
		if d := s.decide(decide.Retry{}, now); (d.Action == "") != (reason == workload.ReasonInvalid) {
			t.Errorf("%s: only a pause outlasts a restart: %+v", reason, briefOf(d))
		}
		if s.Namespace.RetryToken = "again"; s.decide(failed.Retry, now).Action != decide.Apply {
			t.Errorf("%s: the tenant's retry is not tried at once", reason)
		}
	}
}

func TestWaitForAnAccountStartsShort(t *testing.T) {
	s := inOrder()
	edited(s)
	s.source.Seen, s.AccountPending = now.Add(-time.Hour), cached.Known(true)
	first := s.decide(decide.Retry{}, now)
	later := s.decide(first.Retry, now.Add(time.Minute))
	if diff := cmp.Diff([]time.Duration{50 * time.Millisecond, 5 * time.Second}, []time.Duration{first.RequeueAfter, later.RequeueAfter}); diff != "" {
		t.Errorf("waits (-want +got):\n%s", diff)
	}
	s.AccountPending = cached.Known(false)
	if first.Retry.Idle() || !s.decide(later.Retry, now).Retry.Idle() {
		t.Error("the wait must be kept while it lasts, and no longer")
	}
}

func TestFightOverACopyEndsInAConflict(t *testing.T) {
	s, retry, applies := inOrder(), decide.Retry{}, 0
	s.copy.Fields = "changed"
	var d decide.Decision
	for range 30 {
		if d = s.decide(retry, now); d.Action == decide.Apply {
			applies++
			d = d.After(decide.Outcome{Copy: s.copy, Digest: "repaired"}, now)
		}
		retry = d.Retry
	}
	if got := briefOf(d).Record; applies != 11 || got != "Failed Conflict" {
		t.Errorf("after %d applies the record says %q", applies, got)
	}
}

// Records hold these, so other values would apply every object again after an upgrade.
func TestStoredDigests(t *testing.T) {
	c := &decide.Copy{Fields: "fields"}
	got := []string{decide.Variant{}.Digest(c), decide.Variant{Autoscaled: true}.Digest(c), decide.Variant{HoldTTL: true}.Digest(c), decide.NamespaceDigest(c, []string{"b", "a"}, "policy")}
	if diff := cmp.Diff([]string{"14rnijvkm66ss", "wadsed5cw75v4", "4x5u5b60z934c", "39o7gs9illdqg"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestNamespace(t *testing.T) {
	type input = decide.NamespaceInput
	stamp := copies.Stamp{UID: "u", Revision: current}
	source := func(stamp copies.Stamp, placements ...string) func(*input) {
		return func(in *input) {
			in.Source = cached.Known(&decide.NamespaceSource{Stamp: stamp, Assignment: placement.Assignment{Placements: placements}})
		}
	}
	var (
		remade     = source(copies.Stamp{UID: "new"}, "default")
		deselected = source(stamp)
		missing    = func(in *input) { in.Source = cached.Known[*decide.NamespaceSource](nil) }
		invisible  = func(in *input) { in.Source = cached.Value[*decide.NamespaceSource]{} }
		volumes    = func(in *input) { in.Volumes = cached.Known(map[string]*decide.VolumeClaim{"data": {UID: "1"}}) }
		recorded   = func(change func(*workload.RecordStatus)) func(*input) {
			return func(in *input) { record, _ := in.Record.Get(); change(&record.Status) }
		}
		listing = recorded(func(r *workload.RecordStatus) {
			r.Volumes, r.VolumesListed, r.VolumeClaims = 1, true, []workload.VolumeClaim{{Name: "data", UID: "1"}}
		})
		arrives      = recorded(func(r *workload.RecordStatus) { r.AppliedDigest = "" })
		noCopy       = func(in *input) { in.Copy = cached.Known[*decide.Copy](nil) }
		neverApplied = recorded(func(r *workload.RecordStatus) { r.AppliedRevision = "" })
		released     = func(in *input) { source, _ := in.Source.Get(); source.VolumesReleased = true }
		elsewhere    = func(found ...decide.OtherRecord) func(*input) {
			return func(in *input) { in.Others = &decide.Others{Records: found} }
		}
		predecessor   = func(o *decide.OtherRecord) { o.Predecessor = true }
		applies, held = brief{Action: decide.Apply, Record: "Synced"}, brief{Record: "Failed VolumesHeld"}
		loading       = func(in *input) { in.Volumes = cached.Value[map[string]*decide.VolumeClaim]{} }
		proved        = func(verdict evidence.Verdict) func(*input) { return func(in *input) { in.Verdict = &verdict } }
		departed      = func(deleted bool) func(*input) {
			return func(in *input) { in.Departure = &provider.Departure{WorkspaceDeleted: deleted} }
		}
		deletes = func(action decide.Action) brief { return brief{Action: action, RecordFirst: true, Record: "Deleting"} }
	)
	type changes = []func(*input)
	for reason, c := range map[string]struct {
		changes changes
		want    brief
		phase   decide.Phase
	}{
		"in order":                       {nil, brief{Record: "Synced"}, decide.Placed},
		"the operator's policy changes":  {changes{func(in *input) { in.PolicyDigest = "other" }}, brief{Action: decide.Apply, Record: "Synced"}, decide.Placed},
		"made again":                     {changes{remade, elsewhere()}, brief{Action: decide.Delete, Record: "Pending"}, decide.Placed},
		"made again, with volumes":       {changes{remade, volumes, elsewhere()}, brief{Action: decide.Apply, Record: "Synced"}, decide.Placed},
		"made again while volumes load":  {changes{remade, loading}, brief{}, decide.Placed},
		"deselected needs evidence":      {changes{deselected}, brief{Action: decide.Confirm}, decide.Unknown},
		"which says otherwise":           {changes{deselected, proved(evidence.Placed)}, brief{}, decide.Unknown},
		"which cannot be had":            {changes{missing, proved(evidence.Unknown)}, brief{}, decide.Unknown},
		"unplaced and empty":             {changes{deselected, proved(evidence.Unplaced)}, deletes(decide.Delete), decide.Unplaced},
		"unplaced, with copies":          {changes{deselected, proved(evidence.Unplaced), func(in *input) { in.HasCopies = true }}, brief{Record: "Deleting"}, decide.Unplaced},
		"unplaced, with volumes":         {changes{deselected, proved(evidence.Unplaced), volumes}, brief{Record: "Retained"}, decide.Unplaced},
		"unplaced while volumes load":    {changes{deselected, proved(evidence.Unplaced), loading}, brief{}, decide.Unknown},
		"missing, but only unplaced":     {changes{missing, proved(evidence.Unplaced), volumes}, brief{Record: "Retained"}, decide.Unplaced},
		"deleted":                        {changes{missing, proved(evidence.Deleted), volumes}, deletes(decide.DeleteWithVolumes), decide.Deleted},
		"deleted while paused":           {changes{missing, proved(evidence.Deleted), func(in *input) { in.Paused = true }}, brief{}, decide.Deleted},
		"its workspace cannot be seen":   {changes{invisible}, brief{}, decide.Unknown},
		"its workspace has left":         {changes{invisible, departed(false)}, brief{Action: decide.ConfirmDeparture}, decide.Unknown},
		"its workspace is being deleted": {changes{departed(true)}, brief{Action: decide.ConfirmDeparture}, decide.Unknown},
		"no copy":                        {changes{deselected, noCopy, neverApplied}, brief{Record: "deleted"}, decide.Absent},
		"or only no label":               {changes{deselected, noCopy}, brief{Action: decide.Find}, decide.Unknown},
		"a damaged stamp":                {changes{func(in *input) { in.Copy = cached.Known(&decide.Copy{}) }}, applies, decide.Placed},
		"missing, and never recorded":    {changes{missing, volumes, func(in *input) { in.Record = cached.Known[*records.Record](nil) }}, brief{}, decide.Unknown},

		"a start needs evidence":        {changes{arrives}, brief{Action: decide.ReadOthers}, decide.Placed},
		"unless it is released":         {changes{arrives, released}, applies, decide.Placed},
		"it has been nowhere else":      {changes{arrives, elsewhere()}, applies, decide.Placed},
		"its volumes are elsewhere":     {changes{arrives, elsewhere(twoVolumes())}, held, decide.Placed},
		"as only a claim's record says": {changes{arrives, elsewhere(copyOn("PersistentVolumeClaim"))}, held, decide.Placed},
		"and it runs there":             {changes{arrives, elsewhere(twoVolumes(active))}, held, decide.Placed},
		"and those here are older":      {changes{arrives, volumes, elsewhere(twoVolumes())}, held, decide.Placed},
		"it runs there and has its own": {changes{arrives, volumes, elsewhere(twoVolumes(active))}, applies, decide.Placed},
		"they were left behind":         {changes{arrives, elsewhere(twoVolumes(func(o *decide.OtherRecord) { o.Status.VolumesReleased = true }))}, applies, decide.Placed},
		"the target has joined again":   {changes{arrives, volumes, elsewhere(copyOn("PersistentVolumeClaim", predecessor))}, applies, decide.Placed},
		"with another volume": {changes{arrives, volumes, elsewhere(copyOn("Namespace", predecessor, func(o *decide.OtherRecord) {
			o.Status.Volumes, o.Status.VolumeClaims = 1, []workload.VolumeClaim{{Name: "data", UID: "earlier"}}
		}))}, held, decide.Placed},
		"with a volume too few": {changes{arrives, volumes, elsewhere(twoVolumes(predecessor))}, held, decide.Placed},

		"its volume is there":          {changes{listing, volumes}, brief{Record: "Synced"}, decide.Placed},
		"its volume is lost":           {changes{listing}, brief{Record: "Failed VolumeLost"}, decide.Placed},
		"or replaced":                  {changes{listing, func(in *input) { in.Volumes = cached.Known(map[string]*decide.VolumeClaim{"data": {UID: "2"}}) }}, brief{Record: "Failed VolumeLost"}, decide.Placed},
		"or deleted by its tenant":     {changes{listing, func(in *input) { in.ClaimRecords = map[string]*records.Record{"data": {ClaimDeleted: true}} }}, brief{Record: "Synced"}, decide.Placed},
		"or lost with its namespace":   {changes{listing, noCopy}, brief{Action: decide.Apply, Record: "Failed VolumeLost"}, decide.Placed},
		"while that was not placed":    {changes{listing, noCopy, neverApplied, deselected}, brief{Record: "Retained"}, decide.Absent},
		"or under an earlier release":  {changes{recorded(func(r *workload.RecordStatus) { r.Volumes = 1 })}, brief{Record: "Failed VolumeLost"}, decide.Placed},
		"or while there was no record": {changes{recorded(func(r *workload.RecordStatus) { *r = workload.RecordStatus{Volumes: 2} }), volumes, elsewhere()}, brief{Action: decide.Apply, Record: "Failed VolumeLost"}, decide.Placed},
	} {
		s := inOrder()
		s.record.Status.AppliedDigest = decide.NamespaceDigest(s.copy, nil, "")
		in := input{Target: target, Record: cached.Known(s.record), Copy: cached.Known(s.copy), Volumes: cached.Known[map[string]*decide.VolumeClaim](nil), Guardrails: cached.Known[[]string](nil)}
		for _, change := range append(changes{source(stamp, "default")}, c.changes...) {
			change(&in)
		}
		d := decide.Namespace(in, decide.Retry{}, now)
		if diff := cmp.Diff(c.want, briefOf(d)) + cmp.Diff(c.phase, decide.StateOf(in, d).Phase); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestWhatANamespaceListsOfItsVolumes(t *testing.T) {
	var (
		listed      = workload.RecordStatus{Volumes: 1, VolumesListed: true, VolumeClaims: []workload.VolumeClaim{{Name: "data", UID: "1"}}}
		unlisted    = workload.RecordStatus{Volumes: 1, VolumesListed: true}
		released    = workload.RecordStatus{Volumes: 1, VolumesListed: true, VolumeClaims: listed.VolumeClaims, VolumesReleased: true}
		counted     = &workload.RecordStatus{Volumes: 1}
		intact, bad = decide.VolumeClaim{UID: "1", IsCopy: true, SourceUID: "u"}, decide.VolumeClaim{UID: "1", IsCopy: true}
		own         = inOrder().record
	)
	for reason, c := range map[string]struct {
		claim  decide.VolumeClaim
		record *records.Record
		stored *workload.RecordStatus
		want   workload.RecordStatus
	}{
		"a copy":                                {intact, own, &unlisted, listed},
		"the cluster's own":                     {decide.VolumeClaim{UID: "1"}, nil, &unlisted, listed},
		"a copy that may have just gone":        {intact, nil, &unlisted, unlisted},
		"unless it was counted":                 {intact, nil, counted, listed},
		"a damaged copy":                        {bad, own, &unlisted, listed},
		"which its tenant has deleted":          {bad, &records.Record{ClaimDeleted: true}, &listed, unlisted},
		"the hub has let the record of them go": {intact, own, nil, released},
	} {
		s := inOrder()
		if c.stored == nil {
			s.record = nil
		} else {
			s.record.Status = *c.stored
		}
		status, _ := decide.Namespace(decide.NamespaceInput{
			Target: target, Last: decide.NamespaceState{Phase: decide.Unplaced}, Source: cached.Known(&decide.NamespaceSource{}),
			Record: cached.Known(s.record), Copy: cached.Known(s.copy), Guardrails: cached.Known[[]string](nil),
			Volumes: cached.Known(map[string]*decide.VolumeClaim{"data": &c.claim}), ClaimRecords: map[string]*records.Record{"data": c.record},
		}, decide.Retry{}, now).Status(now)
		if diff := cmp.Diff(c.want, status, cmpopts.IgnoreFields(status, "State", "ObservedRevision", "AppliedRevision")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
