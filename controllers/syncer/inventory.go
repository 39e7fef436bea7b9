package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

var autoscalersResource = schema.GroupVersionResource{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"}

// inventory caches what the syncer has made on its cluster.
type inventory struct {
	client *cluster.Client
	queue  *queue
	// relistEvery bounds how long a change that no watch reports goes unnoticed.
	relistEvery time.Duration

	namespaces *mirror.Mirror[decide.Copy]
	copies     roster.Roster[provider.Kind, *mirror.Mirror[decide.Copy]]
	guardrails map[string]*mirror.Mirror[guardrail] // by kind
	// volumeClaims and autoscalers include those that the syncer did not make.
	volumeClaims *mirror.Mirror[decide.VolumeClaim]
	autoscalers  *mirror.Mirror[decide.Scaled]
	scenes       *scenes
	obstacles    *obstacles
	// foreign has a member while the target syncs Secrets.
	foreign roster.Roster[provider.Kind, *foreignSecrets]

	// originalNames has those of the namespaces that have their own, also while one has lost its marks.
	originalNames sync.Map

	// reachableSince is nil while the last probe has failed.
	reachableSince atomic.Pointer[time.Time]
	// identity holds the names of the syncer's account.
	identity atomic.Pointer[[]string]
}

// guardrail is one of the operator's objects in a namespace.
type guardrail struct {
	uid    types.UID
	fields string
	// quota is set for a ResourceQuota.
	quota *workload.Quota
}

func newInventory(c *cluster.Client, queue *queue, relistEvery time.Duration) *inventory {
	i := &inventory{client: c, queue: queue, relistEvery: relistEvery, guardrails: map[string]*mirror.Mirror[guardrail]{}}
	i.namespaces, i.scenes, i.obstacles = i.newCopies(cluster.NamespaceKind), newScenes(i), newObstacles(i)
	i.volumeClaims = mirror.New(mirror.Config[decide.VolumeClaim]{
		Name: cluster.VolumeClaims.Resource, OnState: queue.enqueueAll, RelistEvery: relistEvery,
		Source: mirror.FromResource(c.Metadata.Resource(cluster.VolumeClaims)),
		Convert: func(claim client.Object) *decide.VolumeClaim {
			if !mayBeOurs(claim) || !copies.HoldsData(claim) {
				return nil
			}
			stamp, ours := c.Owner.StampOf(claim)
			return &decide.VolumeClaim{
				UID: claim.GetUID(), SourceUID: stamp.UID, IsCopy: ours || copies.AppliedFields(claim, copies.FieldManager) != nil,
				OfStatefulSet: copies.IsOfStatefulSet(claim), Discarded: copies.IsDiscarded(claim), Health: health.NewClaim(claim),
			}
		},
		OnChange: func(k mirror.Key, _, _ *decide.VolumeClaim) {
			i.enqueueIn(k.Namespace, nil)
			i.scenes.claimChanged(k)
		},
	})
	i.autoscalers = mirror.New(mirror.Config[decide.Scaled]{
		Name: autoscalersResource.Resource, OnState: queue.enqueueAll, RelistEvery: relistEvery,
		Source: mirror.FromResource(c.Dynamic.Resource(autoscalersResource)),
		Convert: func(autoscaler client.Object) *decide.Scaled {
			if !mayBeOurs(autoscaler) {
				return nil
			}
			return decide.ScaledBy(autoscaler.(*unstructured.Unstructured))
		},
		OnChange: func(k mirror.Key, before, after *decide.Scaled) {
			i.enqueueIn(k.Namespace, cmp.Or(before, after))
			i.enqueueIn(k.Namespace, cmp.Or(after, before))
		},
	})
	for kind, resource := range cluster.GuardrailResources {
		source := mirror.FromResource(c.Metadata.Resource(resource))
		if kind == resourceQuotaKind {
			source = mirror.FromResource(c.Dynamic.Resource(resource))
		}
		i.guardrails[kind] = mirror.New(mirror.Config[guardrail]{
			Name: resource.Resource + " (guardrails)", OnState: queue.enqueueAll, RelistEvery: relistEvery,
			Source: source.Labelled(copies.GuardrailLabel, string(c.Owner)),
			Convert: func(object client.Object) *guardrail {
				if fields := copies.AppliedFields(object, copies.GuardrailManager); fields != nil {
					return &guardrail{object.GetUID(), digest.Of(13, string(object.GetUID()), string(fields)), quotaOf(object)}
				}
				return nil
			},
			OnChange: func(k mirror.Key, _, _ *guardrail) { i.enqueueIn(k.Namespace, nil) },
		})
	}
	return i
}

func (i *inventory) newCopies(kind provider.Kind) *mirror.Mirror[decide.Copy] {
	return mirror.New(mirror.Config[decide.Copy]{
		Name: kind.GroupResource().String() + " (copies)", RelistEvery: i.relistEvery,
		Source: mirror.FromResource(i.client.Dynamic.Resource(kind.GroupVersionResource())).Labelled(copies.OwnerLabel, string(i.client.Owner)),
		Convert: func(object client.Object) *decide.Copy {
			stamp, ours := i.client.Owner.StampOf(object)
			if !ours {
				return nil
			}
			copied := decide.NewCopy(object.(*unstructured.Unstructured), stamp)
			if copied.OriginalName {
				i.originalNames.Store(object.GetName(), struct{}{})
			}
			return copied
		},
		OnState: func() { i.queue.enqueueAll(); i.queue.askForHeartbeat() },
		OnChange: func(k mirror.Key, before, after *decide.Copy) {
			origin := cmp.Or(after, before).Stamp.Origin
			if after == nil && before.OriginalName && before.Deletion != nil {
				i.originalNames.Delete(k.Name)
			}
			if kind != cluster.NamespaceKind {
				i.queue.enqueue(objectKey(origin, kind.GroupKind(), k.Name))
			}
			if cmp.Or(after, before).Containers != nil || !builtin.IsGroup(kind.Group) { // What a copy has made can be seen before the copy is.
				i.queue.wakeMirrors(origin.Workspace, mirrorDelay)
			}
			if kind == cluster.NamespaceKind || after == nil { // An unplaced namespace waits for its last copy to go.
				i.queue.enqueue(namespaceKey(origin))
			}
		},
	})
}

// enqueueIn enqueues an object of one of the cluster's namespaces or, for nil, that namespace.
func (i *inventory) enqueueIn(clusterNamespace string, object *decide.Scaled) {
	switch namespace := i.namespace(clusterNamespace); {
	case namespace == nil:
	case object == nil || object.Kind == copies.NamespaceKind:
		i.queue.enqueue(namespaceKey(namespace.Stamp.Origin))
	default:
		i.queue.enqueue(objectKey(namespace.Stamp.Origin, object.Kind, object.Name))
	}
}

func (i *inventory) Run(ctx context.Context) {
	runners := []roster.Runner{i.namespaces, i.volumeClaims, i.autoscalers, i.scenes, i.obstacles}
	for _, guardrails := range i.guardrails {
		runners = append(runners, guardrails)
	}
	roster.RunAll(log.IntoContext(ctx, log.FromContext(ctx).WithValues("side", "cluster")), runners...)
}

// readNamespace returns the cluster's part of the inputs for one of its namespaces.
func (i *inventory) readNamespace(name string, settings *settings) decide.NamespaceInput {
	in := decide.NamespaceInput{
		PolicyDigest: settings.policyDigest,
		Copy:         i.namespaces.Read(mirror.Key{Name: name}),
		Volumes:      i.volumeClaims.ReadAll("", name),
	}
	var fields []string
	for _, cache := range i.guardrails {
		read := cache.ReadAll("", name)
		// Without guardrails to keep, the syncer need not be able to watch them.
		if state := read.State(); !state.Current && (state.Err == nil || len(settings.policy.Objects) > 0) {
			in.Guardrails = cached.In(state, fields)
			return in
		}
		guardrails, _ := read.LastKnown()
		for _, g := range guardrails {
			fields = append(fields, g.fields)
		}
	}
	in.Guardrails = cached.Known(fields)
	return in
}

// hasCopies reports whether a namespace may still hold copies other than volume claims.
func (i *inventory) hasCopies(clusterNamespace string) bool {
	for kind, cache := range i.copies.All() {
		// The state is read first, so the count is at least as new.
		if state := cache.State(); kind.GroupKind() != copies.ClaimKind && (state.Loading() || !decide.NotServed(state) && cache.Count("", clusterNamespace) > 0) {
			return true
		}
	}
	return false
}

// showsCopies reports whether some copy has been seen in a namespace. Unlike hasCopies, it is false while in doubt.
func (i *inventory) showsCopies(clusterNamespace string) bool {
	for _, cache := range i.copies.All() {
		if cache.Count("", clusterNamespace) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(i.volumeClaims.List("", clusterNamespace))), func(claim *decide.VolumeClaim) bool { return claim.IsCopy })
}

// namespacesOf returns the namespaces of a workspace whose copies are on the cluster and not terminating.
func (i *inventory) namespacesOf(workspace logicalcluster.Name) cached.Value[[]copies.Origin] {
	return cached.Map(i.namespaces.ReadAll("", ""), func(all map[string]*decide.Copy) (origins []copies.Origin) {
		for _, namespace := range all {
			if namespace.Stamp.Workspace == workspace && namespace.Deletion == nil {
				origins = append(origins, namespace.Stamp.Origin)
			}
		}
		return origins
	})
}
