package syncer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

// cappedWait is how long a namespace waits while another of its workspace is created under a cap.
const cappedWait = 100 * time.Millisecond

// namespaceReconciler keeps or removes the copy of one namespace, and tells its objects where it stands.
type namespaceReconciler struct {
	caches     *caches
	retryLimit *workspaceRateLimiter
	quotaLimit *workspaceRateLimiter
	records    *recordWriter
	outages    *outages
	// capped holds the workspaces of which a namespace is being created under a cap.
	capped sync.Map
}

func (r *namespaceReconciler) Reconcile(ctx context.Context, k key) (time.Duration, error) {
	epoch, retry := r.caches.queue.epoch.Load(), r.caches.woken(k, r.caches.namespaceRetries.get(k))
	s, unmarked, err := findUnmarked(ctx, r.caches.subject(k))
	if err != nil {
		return 0, err
	}
	var namespace cached.Value[*metav1.PartialObjectMetadata]
	if s.home != nil {
		namespace = s.home.namespace(s.name)
	}
	in := observeNamespace(s, namespace)
	d := decide.Namespace(in, retry, time.Now())
	switch d.Action {
	case decide.Confirm, decide.ConfirmDeparture:
		in.Verdict = new(evidence.Verdict)
		*in.Verdict, err = r.confirm(ctx, s, d.Action, in.Departure != nil)
		d = decide.Namespace(in, retry, time.Now())
	case decide.ReadOthers:
		in.Others, err = readOthers(ctx, s)
		d = decide.Namespace(in, retry, time.Now())
	default:
	}
	if err == nil {
		d, err = r.act(ctx, s.named(d), in, d)
	}
	s = s.named(d)
	if d.Phase == decide.Unplaced && s.home != nil && !in.HasCopies {
		dropMirrorsNow(ctx, s)
	}
	if err == nil {
		d, err = r.records.update(ctx, s, withQuotas(r.quotaLimit, s, d))
	}
	if err == nil && !deleteDiscarded(ctx, s, decide.DiscardedClaims(in, d)) {
		d = d.Requeue(r.caches.policy.MaxBackoff)
	}
	r.caches.namespaceRetries.set(k, d.Retry, err != nil || d.Result.Error != nil || !d.Retry.Idle())
	r.caches.wakeFailure(k, d.Retry)
	state := decide.StateOf(in, d)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		state.Ready = state.Ready && in.Last.Ready // The record that the cache lacks may know of a loss.
	}
	r.publish(s, namespaceState{
		NamespaceState: state, epoch: epoch, foreignChanges: s.foreignChanges(),
		clusterNamespace: s.clusterNamespace, unmarked: unmarked && r.caches.cluster.namespace(s.namespace) == nil,
	}, d.Copy != nil)
	return d.RequeueAfter, r.records.noteResult(k, d, err)
}

func observeNamespace(s subject, namespace cached.Value[*metav1.PartialObjectMetadata]) decide.NamespaceInput {
	in := s.caches.cluster.readNamespace(s.clusterNamespace, s.settings)
	in.Target, in.Record = s.caches.readTarget(s)
	in.Last, in.HasCopies = s.caches.namespaces.get(s.key).NamespaceState, s.caches.cluster.hasCopies(s.clusterNamespace)
	if departure := s.caches.departureOf(s.workspace); departure != nil {
		in.Departure = &departure.Departure
	}
	if s.home != nil {
		in.Source = cached.Map(namespace, func(namespace *metav1.PartialObjectMetadata) *decide.NamespaceSource {
			if namespace == nil {
				return nil
			}
			return &decide.NamespaceSource{
				Stamp:           copies.StampFor(s.origin(), namespace),
				Labels:          namespace.Labels,
				Assignment:      s.home.routes().Assign(s.caches.target.UID, namespace.Labels),
				VolumesReleased: placement.IsTrue(namespace.Annotations[workload.ReleaseVolumesAnnotation]),
				AcceptedLoss:    strings.TrimSpace(namespace.Annotations[workload.AcceptLostVolumesAnnotation]),
			}
		})
		in.ClaimRecords = claimRecords(s, in)
	}
	if copied, _ := in.Copy.Get(); copied != nil && copied.Deletion != nil {
		status := copied.Status.Unpack().Object
		message, _ := copies.TrueCondition(status, corev1.NamespaceDeletionContentFailure, corev1.NamespaceDeletionDiscoveryFailure)
		if _, cause, found := strings.Cut(message, " remaining: "); found {
			message = cause
		}
		if message != "" {
			in.ContentRefusal = s.redactor().Describe(workload.OperationDelete, &apierrors.StatusError{ErrStatus: metav1.Status{Message: message}})
		}
	}
	return in
}

// claimRecords returns the records of the claims that a namespace has, or should have.
func claimRecords(s subject, in decide.NamespaceInput) map[string]*records.Record {
	present, _ := in.Volumes.Get()
	names := slices.Collect(maps.Keys(present))
	if record, _ := in.Record.Get(); record != nil {
		for _, claim := range record.Status.VolumeClaims {
			names = append(names, claim.Name)
		}
	}
	found := map[string]*records.Record{}
	for _, name := range names {
		found[name] = s.home.shard.records.Get(objectKey(s.origin(), copies.ClaimKind, name).ofRecord(s.caches.target))
	}
	return found
}

// confirm reads live whether the namespace may go.
func (r *namespaceReconciler) confirm(ctx context.Context, s subject, action decide.Action, departed bool) (evidence.Verdict, error) {
	if action == decide.Confirm {
		return s.home.Namespace(ctx, r.caches.target.UID, s.name, departed)
	}
	stored := &corev1.ConfigMap{}
	if err := r.caches.provider.Get(ctx, client.ObjectKey{Namespace: r.caches.export, Name: provider.DepartureName(s.workspace)}, stored); err != nil {
		return evidence.Unknown, client.IgnoreNotFound(err)
	}
	if departure, _ := provider.DepartureFrom(stored); departure.WorkspaceDeleted {
		return evidence.Deleted, nil
	}
	return evidence.Unplaced, nil
}

func (r *namespaceReconciler) act(ctx context.Context, s subject, in decide.NamespaceInput, d decide.Decision) (decide.Decision, error) {
	d, err := r.records.writeFirst(ctx, s, throttle(r.retryLimit, s, d))
	if err != nil || d.Action == "" {
		return d, err
	}
	return attempt(ctx, s, d, func(ctx context.Context) (decide.Outcome, error) {
		switch source, _ := in.Source.Get(); d.Action {
		case decide.Apply:
			return r.apply(ctx, s, d, source)
		case decide.Find:
			return r.caches.cluster.client.Namespace(s.place(), s.proof()).Find(ctx)
		default:
			return r.caches.cluster.client.Namespace(s.place(), s.proof()).Delete(ctx, d)
		}
	}), nil
}

func (r *namespaceReconciler) apply(ctx context.Context, s subject, d decide.Decision, source *decide.NamespaceSource) (decide.Outcome, error) {
	inventory, proof := r.caches.cluster, s.proof()
	if d.Copy == nil && s.settings.policy.MaxPerWorkspace > 0 {
		if _, busy := r.capped.LoadOrStore(s.workspace, struct{}{}); busy {
			return decide.Outcome{Postponed: cappedWait}, nil
		}
		defer r.capped.Delete(s.workspace)
	}
	if err := admitNamespace(s, d, 0); err != nil {
		return decide.Outcome{}, err
	}
	proof.HoldsCopies = inventory.showsCopies(s.clusterNamespace)
	outcome, err := inventory.client.Namespace(s.place(), proof).ApplyNamespace(ctx, d, source, s.settings.policy.Labels, inventory.namespaces)
	if outcome.Copy == nil {
		return outcome, err
	}
	guardrails, err := applyGuardrails(ctx, s, inventory)
	outcome.Digest = decide.NamespaceDigest(outcome.Copy, guardrails, s.settings.policyDigest)
	return outcome, err
}

// admitNamespace refuses a first copy whose name another workspace has, or that is past the cap once so many others are made.
func admitNamespace(s subject, d decide.Decision, others int) error {
	inventory, limit := s.caches.cluster, int(s.settings.policy.MaxPerWorkspace)
	if d.Copy != nil {
		return nil
	}
	if s.place().IsOriginal() && d.Previous().OriginalNameUID == "" && inventory.isWanted(s.origin()) {
		return cluster.ErrNameTaken
	}
	if limit > 0 {
		if present, _ := inventory.namespacesOf(s.workspace).LastKnown(); len(present)+others >= limit {
			return cluster.Refusal{Reason: workload.ReasonQuotaExceeded, Message: fmt.Sprintf("the target takes at most %d namespaces of a workspace", limit)}
		}
	}
	return nil
}

// publish stores where the namespace stands, and enqueues its objects if that has changed.
func (r *namespaceReconciler) publish(s subject, next namespaceState, hasCopy bool) {
	if s.home != nil {
		next.binding = s.home.Binding
	}
	last := r.caches.namespaces.get(s.key)
	hasRecords := s.home != nil && s.home.shard.records.Count(s.workspace, s.namespace) > 0
	if r.caches.namespaces.set(s.key, next, next.Phase == decide.Placed || hasCopy || hasRecords); next == last {
		return
	}
	r.caches.queue.wakeMirrors(s.workspace, mirrorDelay)
	if wasPlaced := last.Phase == decide.Placed; wasPlaced != (next.Phase == decide.Placed) ||
		wasPlaced && (next.clusterNamespace != last.clusterNamespace || next.Reason != last.Reason) {
		r.caches.queue.enqueueMentions(s.origin())
	}
	if next.Phase != decide.Unknown && last.Phase == decide.Unknown && r.outages.workspaces.Failing(s.workspace.String()) {
		r.caches.queue.askForHeartbeat()
	}
	for kind, cache := range r.caches.cluster.copies.All() {
		for name := range cache.List("", s.clusterNamespace) {
			r.caches.queue.enqueue(objectKey(s.origin(), kind.GroupKind(), name))
		}
	}
	if s.home == nil {
		return
	}
	for _, record := range s.home.shard.records.List(s.workspace, s.namespace) {
		r.caches.queue.enqueue(keyOf(s.workspace, record.Object))
	}
	if next.Phase != decide.Placed {
		return
	}
	for kind, sources := range s.home.shard.sources.All() {
		for name := range sources.List(s.workspace, s.namespace) {
			r.caches.queue.enqueue(objectKey(s.origin(), kind.GroupKind(), name))
		}
	}
}
