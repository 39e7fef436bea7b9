package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/internal/workers"
)

const (
	// statusDelay lets a new result reach the Placement before the object's status adds
	// to kcp's load. It also gathers a controller's first reactions into one write.
	statusDelay = 50 * time.Millisecond
	// askKCPAgain is how soon to repeat a live read that did not bear the caches out.
	askKCPAgain = 5 * time.Second
)

// objectReconciler applies or deletes the copy of one namespaced object, and reports on it.
type objectReconciler struct {
	caches     *caches
	retryLimit *workspaceRateLimiter
	records    *recordWriter
}

// objectState is kept only while there is something in it. A restart can lose all of it.
type objectState struct {
	retry decide.Retry
	// quotes are those of the last health message.
	quotes    *redact.Quotes
	status    statusState
	statusDue time.Time
}

func (r *objectReconciler) Reconcile(ctx context.Context, k key) (time.Duration, error) {
	s, state := r.caches.subject(k), r.caches.objects.get(k)
	state.retry = r.caches.woken(k, state.retry)
	s.forgetOldSecret()
	in := observeObject(s, s.source(s.kind, s.name), s.namespaceState())
	if decide.ClearsStatus(in) {
		if err := clearStatus(ctx, s, in); err != nil {
			return 0, err
		}
	}
	d := decide.Object(in, state.retry, time.Now())
	var err error
	if d.Action == decide.ReadOthers {
		in.Others, err = readOthers(ctx, s)
		d = decide.Object(in, state.retry, time.Now())
	}
	if err == nil {
		d, err = r.act(ctx, s, in, d)
		r.caches.quotas.settle(s, d)
	}
	if source, known := in.Source.Get(); known && in.Orphaned != "" && (source == nil || !source.Orphans) && !d.Orphan {
		r.caches.orphaned.set(k, "", false)
	}
	switch {
	case err != nil:
	case d.Source == nil:
		d, err = r.records.update(ctx, s, d)
		state = objectState{}
	case d.Record == decide.WriteRecord:
		d, state, err = r.report(ctx, s, in, d, state)
	}
	if state.retry = d.Retry; time.Now().After(state.statusDue) {
		state.statusDue = time.Time{}
	}
	idle := d.Retry.Idle() && state == objectState{retry: d.Retry}
	r.caches.objects.set(k, state, err != nil || d.Result.Error != nil || !idle)
	r.caches.wakeFailure(k, d.Retry)
	return d.RequeueAfter, r.records.noteResult(k, d, err)
}

// namespaceState returns where the subject's namespace stands under the name that it now has on the cluster.
func (s subject) namespaceState() (state decide.NamespaceState) {
	if namespace := s.caches.namespaces.get(namespaceKey(s.origin())); namespace.clusterNamespace == s.clusterNamespace {
		state = namespace.NamespaceState
	}
	return state
}

func observeObject(s subject, object cached.Value[*decide.Source], namespace decide.NamespaceState) decide.ObjectInput {
	in := decide.ObjectInput{Source: object, Namespace: namespace}
	in.Target, in.Record = s.caches.readTarget(s)
	in.Kind, _ = s.settings.kind(s.kind)
	if cache := s.copies(s.kind); cache != nil {
		in.Listed, in.Copy = true, cache.Read(mirror.Key{Namespace: s.clusterNamespace, Name: s.name})
	}
	in.Orphaned = s.caches.orphaned.get(s.key)
	if s.home != nil && s.kind == copies.ClaimKind {
		namespace := s.home.shard.namespaceRecords.Get(namespaceKey(s.origin()).ofRecord(s.caches.target))
		in.VolumeListed = namespace != nil && slices.ContainsFunc(namespace.Status.VolumeClaims, func(claim workload.VolumeClaim) bool { return claim.Name == s.name })
		in.Volume = s.caches.cluster.volumeClaims.Get(mirror.Key{Namespace: s.clusterNamespace, Name: s.name})
	}
	source, _ := in.Source.Get()
	switch {
	case s.home == nil:
		in.PlacedAgain = s.caches.departureOf(s.workspace) == nil // It may be, and no record could tell of a delete.
	case in.Namespace.Phase != decide.Placed:
		if namespace, _ := s.home.namespace(s.namespace).Get(); namespace != nil {
			routes := s.home.routes()
			in.PlacedAgain, in.RunsNowhere = routes.Assign(s.caches.target.UID, namespace.Labels).Placed(), !routes.Runs(namespace.Labels)
		}
	case source != nil:
		in.Autoscaled, in.SourceAutoscaled = observeAutoscalers(s, source)
		in.AccountPending = observeAccount(s, source.Account)
	}
	return in
}

func observeAutoscalers(s subject, source *decide.Source) (onCluster, inWorkspace cached.Value[bool]) {
	targets := func(scaled *decide.Scaled) bool {
		return scaled != nil && *scaled == decide.Scaled{Kind: s.kind, Name: s.name}
	}
	onCluster = cached.Map(s.caches.cluster.autoscalers.ReadAll("", s.clusterNamespace), func(all map[string]*decide.Scaled) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(all)), targets)
	})
	if _, imported := s.settings.kind(decide.AutoscalerKind); !imported || source.Running == 0 {
		return onCluster, cached.Known(false)
	}
	if sources := s.sources(decide.AutoscalerKind); sources != nil {
		inWorkspace = cached.Map(sources.ReadAll(s.workspace, s.namespace), func(all map[string]*decide.Source) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(all)), func(autoscaler *decide.Source) bool { return targets(autoscaler.Scales) })
		})
	}
	return onCluster, inWorkspace
}

func observeAccount(s subject, name string) cached.Value[bool] {
	if name == "" {
		return cached.Known(false)
	}
	record, _ := s.records().Read(objectKey(s.origin(), copies.ServiceAccountKind, name).ofRecord(s.caches.target)).Get()
	return cached.Map(s.source(copies.ServiceAccountKind, name), func(account *decide.Source) bool {
		return account != nil && !account.Skipped && (record == nil || record.Status.ObservedRevision != account.Revision)
	})
}

// act makes the decision's request. An error is kcp's: the cluster's go into the decision.
func (r *objectReconciler) act(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision) (decide.Decision, error) {
	d, err := r.records.writeFirst(ctx, s, throttle(r.retryLimit, s, r.caches.quotas.enforce(s, in, d)))
	if err != nil || d.Action == "" {
		return d, err
	}
	object, later := r.caches.cluster.client.Object(in.Kind, s.place(), s.name), decide.Outcome{Postponed: askKCPAgain}
	if d.Action == decide.Apply {
		sent, err := s.withContent(ctx, in.Kind, d.Source)
		if sent == nil {
			return d.After(later, time.Now()), err
		}
		d.Source = sent // A refusal is redacted by what was sent.
		source, err := wholeSource(ctx, s, in.Kind, sent)
		cache := s.copies(s.kind)
		if source == nil || cache == nil {
			return d.After(later, time.Now()), err
		}
		r.caches.history.add(s.key, sent.Revision, source)
		return attempt(ctx, s, d, func(ctx context.Context) (decide.Outcome, error) { return object.ApplyObject(ctx, d, source, cache) }), nil
	}
	if d.Action == decide.Find {
		return attempt(ctx, s, d, object.Find), nil
	}
	if d.Action == decide.DeleteIfGone {
		if gone, err := s.home.ObjectIsGone(ctx, in.Kind.GroupVersionResource(), s.namespace, s.name); !gone {
			return d.After(later, time.Now()), err
		}
	}
	return attempt(ctx, s, d, func(ctx context.Context) (decide.Outcome, error) { return object.Delete(ctx, d) }), nil
}

// wholeSource returns the object with every field, or nil. A workspace serves it by
// its own schema, where the cache's watch may have had an earlier one.
func wholeSource(ctx context.Context, s subject, kind provider.Kind, source *decide.Source) (*unstructured.Unstructured, error) {
	if !kind.Revised {
		return source.Content.Unpack(), nil
	}
	return s.readLive(ctx, kind, source)
}

// report writes the record of an object that belongs on the cluster, and copies its status back.
func (r *objectReconciler) report(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision, state objectState) (_ decide.Decision, _ objectState, err error) {
	if d, err = checkHostnames(ctx, s, in, d); d.Record == "" {
		return d, state, err
	}
	if _, known := in.Copy.Get(); known {
		if d, state.quotes, err = assessHealth(ctx, s, in, d, state.quotes); d.Record == "" {
			return d, state, err
		}
	}
	before := d.Previous()
	if in.Kind.HasStatus && before.ObservedRevision == d.Result.Revision && before.Error == nil && d.Result.Error == nil && time.Now().After(state.statusDue) {
		return r.reportStatus(ctx, s, in, d, state)
	}
	// A new result goes first, since a user waits for it, unless only the status write can clear its error.
	if before.Error == nil || before.Error.Operation != workload.OperationReportStatus || d.Result.Error != nil {
		if d, err = r.records.update(ctx, s, d); err != nil {
			return d, state, err
		}
		if in.Kind.HasStatus && d.Previous().ObservedRevision != before.ObservedRevision {
			state.statusDue = time.Now().Add(statusDelay)
		}
		if wait := time.Until(state.statusDue); wait > 0 {
			return d.Requeue(wait), state, nil
		}
	}
	if d, state.status, err = copyStatusBack(ctx, s, in, d, state.status); err == nil {
		d, err = r.records.update(ctx, s, d)
	}
	return d, state, err
}

// reportStatus is for a result that stands. Then neither the record's health nor the object's status needs the other.
func (r *objectReconciler) reportStatus(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision, state objectState) (decide.Decision, objectState, error) {
	record := workers.Start(func() (decide.Decision, error) { return r.records.update(ctx, s, d) })
	copied, status, err := copyStatusBack(ctx, s, in, d, state.status)
	recorded, recordErr := record()
	state.status = status
	if err = cmp.Or(recordErr, err); err != nil {
		return copied, state, err
	}
	if copied.Stored = recorded.Stored; copied.Result.Error != nil { // kcp has refused the status.
		copied, err = r.records.update(ctx, s, copied)
	}
	return copied, state, err
}
