package syncer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/requests"
	"github.com/landfall-project/landfall/report"
)

const (
	requestWorkers = 4
	// These bound one workspace's requests. An answer counts as one more for each bytesPerRequest in it.
	requestsPerSecond, requestsAtOnce, bytesPerRequest = 5, 50, 32 << 10
	// oldestRequest keeps a syncer from acting on one that no hub was there to delete. It allows for a clock that is off.
	oldestRequest = 5 * time.Minute
	// requestRecheck is how soon to look again at one that waits for a cache.
	requestRecheck = 200 * time.Millisecond
)

// requestKey names a request. Its key has the kind.
type requestKey struct{ key }

// openRequest is one that has no final answer.
type openRequest struct{ api.Request }

func (s *shard) newRequests(name string, queue *queue) *mirror.Mirror[openRequest] {
	kind := api.Kinds()[slices.IndexFunc(api.Kinds(), func(kind api.Kind) bool { return kind.Name == name })]
	return mirror.New(mirror.Config[openRequest]{
		Name: kind.Resource().Resource, Wildcard: true, Workspaces: s.tenants, Source: mirror.FromClient(s.client, kind.NewList(), ""),
		Convert: func(object client.Object) *openRequest {
			if object.(api.Request).Answer().IsFinal() || object.GetDeletionTimestamp() != nil {
				return nil
			}
			object.SetAnnotations(nil) // A write of the status ignores these.
			object.SetManagedFields(nil)
			return &openRequest{object.(api.Request)}
		},
		OnChange: func(k mirror.Key, _, after *openRequest) {
			if after != nil {
				queue.requests.AddUrgent(requestKey{key{k.Cluster, k.Namespace, api.GroupVersion.WithKind(name).GroupKind(), k.Name}})
			}
		},
	})
}

// requestReconciler answers tenants' requests. It has its own queue and workers, so it delays no edit.
type requestReconciler struct {
	caches  *caches
	limiter *workspaceRateLimiter
	checks  *checkAnswerer
}

func (r *requestReconciler) Reconcile(ctx context.Context, k requestKey) (time.Duration, error) {
	open := r.find(k)
	if open == nil {
		return 0, nil
	}
	ctx = kcp.In(ctx, k.workspace)
	request, expired := open.DeepCopyObject().(api.Request), time.Since(open.GetCreationTimestamp().Time) > oldestRequest
	s, isOurs := r.subjectOf(k, request)
	if !isOurs {
		if expired {
			return 0, nil
		}
		return time.Second, nil // The caches may be behind, and so may the hub's.
	}

	var (
		answer api.RequestStatus
		err    error
	)
	check, isCheck := request.(*api.CheckRequest)
	switch now, scenes := time.Now(), r.caches.cluster.scenes.podsState(); {
	case request.Answer().Phase == api.PhaseAccepted && s.settings.paused:
		return time.Second, nil // It may be half done.
	case request.Answer().Phase == api.PhaseAccepted:
		answer = carryOut(ctx, s, request)
	case expired:
		answer = requests.Failed(api.ReasonExpired, "by the syncer's clock the request is over %s old", oldestRequest)
	case s.settings.paused:
		answer = requests.Failed(scheduling.ReasonTargetPaused, "the operator has paused %s", r.caches.target.Name)
	case isCheck:
		answer = r.checks.answer(ctx, s, check)
	case scenes.Err != nil:
		answer = clusterFailure(ctx, s.redactor(), scenes.Err)
	case !scenes.Current:
		return requestRecheck, nil
	case !r.limiter.of(k.workspace, now).AllowN(now, 1):
		answer = requests.Failed(scheduling.ReasonTooManyRequests, "this workspace has asked for more than %d requests, or %d KiB, a second: try again shortly",
			requestsPerSecond, requestsPerSecond*bytesPerRequest>>10)
	default:
		answer, err = consider(ctx, s, request)
		r.limiter.of(k.workspace, now).ReserveN(time.Now(), len(answer.Sealed)/bytesPerRequest)
	}
	if err != nil || answer.Phase == "" {
		return requestRecheck, err
	}
	if answer.Phase == api.PhaseAccepted {
		answer.AcceptedBy = r.caches.target.Name
	}
	*request.Answer() = answer
	if err := s.home.Client.Status().Update(ctx, request); client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("answering a request: %w", err)
	}
	return 0, nil // The watch brings an accepted one back.
}

func (r *requestReconciler) find(k requestKey) *openRequest {
	for _, shard := range r.caches.shards.All() {
		if cache, found := shard.requests.Get(k.kind.Kind); found {
			if open := cache.Get(k.ofSource()); open != nil {
				return open
			}
		}
	}
	return nil
}

// subjectOf returns the namespace that a request is about, which is all that it can reach, if this target is the one to answer.
func (r *requestReconciler) subjectOf(k requestKey, request api.Request) (s subject, isOurs bool) {
	if r.caches.settings.Load() == nil {
		return s, false
	}
	about := requests.SubjectOf(request)
	if s = r.caches.subject(namespaceKey(copies.Origin{Workspace: k.workspace, Namespace: about.Name})); s.home == nil {
		return s, false
	}
	own, _ := s.home.namespace(k.namespace).Get()
	return s, own != nil && requests.IsFor(cmp.Or(request.Answer().AcceptedBy, request.TargetName()), r.caches.target.Name,
		s.home.routes().Assign(r.caches.target.UID, about.Labels(own.Labels)))
}

// consider answers a request for logs, and accepts one that deletes. It changes nothing.
func consider(ctx context.Context, s subject, request api.Request) (api.RequestStatus, error) {
	switch request := request.(type) {
	case *api.LogRequest:
		return answerLogs(ctx, s, request.Spec)
	case *api.RestartRequest:
		return acceptRestart(ctx, s, request.Spec.PodChoice)
	default:
		return acceptClaimDelete(ctx, s, request.(*api.ClaimDeleteRequest).Spec.Claim), nil
	}
}

// carryOut deletes what an accepted request lists. It returns the zero status while that is
// under way, or may be: a request has failed only if the cluster has refused it.
func carryOut(ctx context.Context, s subject, request api.Request) api.RequestStatus {
	answer, step := *request.Answer(), discardClaim
	if _, isRestart := request.(*api.RestartRequest); isRestart {
		step = deletePod
	}
	for _, object := range answer.Deletes {
		if done, err := step(ctx, s, object); isRefusal(err) {
			return clusterFailure(ctx, s.redactor(), err)
		} else if !done {
			return api.RequestStatus{}
		}
	}
	log.FromContext(ctx).Info("Deleted at a tenant's request", "clusterNamespace", s.clusterNamespace, "objects", answer.Deletes)
	answer.Phase = api.PhaseSucceeded
	return answer
}

// isRefusal reports whether an error shows that the cluster has changed nothing, and would not the next time.
func isRefusal(err error) bool {
	return err != nil && slices.Contains([]workload.Reason{workload.ReasonForbidden, workload.ReasonAdmissionDenied, workload.ReasonAdmissionUnavailable}, reasonOf(err))
}

func reasonOf(err error) workload.Reason {
	return report.Redactor{}.Describe(workload.OperationUpdate, err).Reason
}

// clusterFailure tells a cluster's error as a record would.
func clusterFailure(ctx context.Context, redactor redactor, err error) api.RequestStatus {
	failure := redactor.Describe(workload.OperationUpdate, err)
	log.FromContext(ctx).Info("A request has failed", "reason", failure.Reason, "error", redactor.forOperator(err))
	if failure.Actor == workload.ActorOperator {
		return requests.Failed(failure.Reason, "%s: ask the operator", failure.Message)
	}
	return requests.Failed(failure.Reason, "%s", failure.Message)
}
