package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/requests"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/placement"
)

const (
	requestWorkers = 2
	// requestRecheck is how soon a request fails once its target is known to be unable to answer.
	requestRecheck = time.Second
)

// tenantRequest is what the hub keeps of a request.
type tenantRequest struct {
	kind    api.Kind
	uid     types.UID
	version string
	created time.Time
	subject requests.Subject
	target  string
	phase   api.Phase
	// held is true if it has a finalizer, which its tenant has no right to remove.
	held bool
}

// requestKey names a request, and the mirror that has it.
type requestKey struct {
	mirror.Key
	shard *shard
	cache *mirror.Mirror[tenantRequest]
}

// String is for logs.
func (k requestKey) String() string { return k.Cluster.String() + " " + k.Namespace + "/" + k.Name }

func (s *shard) newRequests(enqueue func(requestKey)) (caches []roster.Runner) {
	for _, kind := range api.AllKinds() {
		var cache *mirror.Mirror[tenantRequest]
		cache = mirror.New(mirror.Config[tenantRequest]{
			Name: kind.Resource().Resource, Wildcard: true, Workspaces: s.tenants, Source: mirror.FromClient(s.client, kind.NewList(), ""),
			Convert: func(object client.Object) *tenantRequest {
				request := object.(api.Request)
				return &tenantRequest{kind, object.GetUID(), object.GetResourceVersion(), object.GetCreationTimestamp().Time,
					requests.SubjectOf(request), request.TargetName(), request.Answer().Phase, len(object.GetFinalizers()) > 0}
			},
			Same:     func(a, b *tenantRequest) bool { return a.uid == b.uid },
			OnChange: func(key mirror.Key, _, _ *tenantRequest) { enqueue(requestKey{key, s, cache}) },
		})
		caches = append(caches, cache)
	}
	return caches
}

// requestReconciler answers LocationRequests, refuses the other requests that no syncer will answer, and deletes old ones.
type requestReconciler struct {
	caches *caches
	grace  time.Duration
}

func (r *requestReconciler) Reconcile(ctx context.Context, k requestKey) (time.Duration, error) {
	request := k.cache.Get(k.Key)
	if running, _ := r.caches.shards.Get(k.shard.name); request == nil || running != k.shard {
		return 0, nil
	}
	ctx, stored := kcp.In(ctx, k.Cluster), request.kind.New()
	stored.SetNamespace(k.Namespace)
	stored.SetName(k.Name)
	left, f := requests.Lifetime-time.Since(request.created), r.caches.fleet()
	switch {
	case left <= 0 && request.held:
		return 0, client.IgnoreNotFound(k.shard.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	case left <= 0:
		return 0, client.IgnoreNotFound(k.shard.client.Delete(ctx, stored, client.Preconditions{UID: &request.uid}))
	case request.phase != "":
		return left, nil
	}
	if request.kind.Name == api.LocationKind().Name {
		if answer := r.readQuestion(k, request, f).answer(); answer.Phase != "" {
			return left, writeAnswer(ctx, k.shard.client, stored, request, answer)
		}
		return requestRecheck, nil
	}
	namespace := k.shard.namespaces.Get(mirror.Key{Cluster: k.Cluster, Name: k.Namespace})
	if f == nil || namespace == nil || !k.shard.placements.StateIn(k.Cluster).Current {
		return requestRecheck, nil
	}
	if refusal := refuseRequest(request, k.shard.placementsOf(k.Cluster), request.subject.Labels(namespace.Labels), f.targets); refusal.Phase != "" {
		return left, writeAnswer(ctx, k.shard.client, stored, request, refusal)
	}
	return requestRecheck, nil
}

func (r *requestReconciler) readQuestion(k requestKey, request *tenantRequest, f *fleet) locationQuestion {
	q := locationQuestion{home: r.caches.home, fleet: f, open: k.cache.Count(k.Cluster, ""), created: request.created, now: time.Now()}
	q.bindings, _ = k.shard.bindings.ReadAll(k.Cluster, "").Get()
	if f != nil {
		q.mayLackLocations, _ = f.mayLackLocations(r.grace, q.now)
	}
	return q
}

// writeAnswer loses to any answer that the cache has yet to see.
func writeAnswer[S api.RequestStatus | api.LocationRequestStatus](ctx context.Context, c client.Client, stored api.Request, request *tenantRequest, status S) error {
	patch, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Status   S                 `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: request.version}, status})
	if err == nil {
		err = c.Status().Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("answering a %s: %w", request.kind.Name, err)
	}
	return nil
}

// refuseRequest returns the zero status if some syncer should answer.
func refuseRequest(request *tenantRequest, placements []*scheduling.Placement, namespaceLabels map[string]string, targets map[types.UID]*target) api.RequestStatus {
	routes := placement.NewRoutes(placements)
	for _, p := range placements {
		for _, entry := range p.Status.Targets {
			if !requests.IsFor(request.target, entry.Name, routes.Assign(entry.UID, namespaceLabels)) {
				continue
			}
			switch t, reachable := targets[entry.UID], meta.FindStatusCondition(entry.Conditions, scheduling.ConditionReachable); {
			case reachable != nil && reachable.Status != metav1.ConditionTrue:
				return requests.Failed(reachable.Reason, "%s", reachable.Message)
			case t != nil && !slices.Contains(t.requestKinds, request.kind.Name):
				return requests.Failed(api.ReasonNotSupported, "the syncer of %s answers no %s: ask the operator to upgrade it", t.Name, request.kind.Name)
			default:
				return api.RequestStatus{}
			}
		}
	}
	if request.target != "" {
		return requests.Failed(api.ReasonNotPlaced, "no Placement has the namespace on that target")
	}
	return requests.Failed(api.ReasonNotPlaced, "no Placement has the namespace on a cluster")
}
