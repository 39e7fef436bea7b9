package syncer

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/paths"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/placement"
)

// shard caches the workspaces of one kcp shard that have bound the target.
type shard struct {
	name   string
	client *kcp.Client
	// tenants is how the mirrors list workspace by workspace.
	tenants *mirror.Workspaces

	bindings         *mirror.Mirror[kcp.Binding]
	placements       *mirror.Mirror[scheduling.Placement]
	namespaces       *mirror.Mirror[metav1.PartialObjectMetadata]
	records          *mirror.Mirror[records.Record]
	namespaceRecords *mirror.Mirror[records.Record]
	sources          roster.Roster[provider.Kind, *mirror.Mirror[decide.Source]]
	// No status depends on these, so their failure is no outage.
	storedMirrors roster.Roster[provider.Kind, *mirror.Mirror[pods.Stored]]
	requests      roster.Roster[string, *mirror.Mirror[openRequest]]
}

func newShard(name string, c *kcp.Client, target types.UID, queue *queue, known *paths.Directory) *shard {
	tenants := &mirror.Workspaces{In: kcp.In}
	newRecords := func(name string, list client.ObjectList) *mirror.Mirror[records.Record] {
		return mirror.New(mirror.Config[records.Record]{
			Name: name, Wildcard: true, Workspaces: tenants, Convert: records.From, OnState: queue.enqueueAll,
			Source: mirror.FromClient(c, list, "").Labelled(workload.TargetUIDLabel, string(target)),
			OnChange: func(k mirror.Key, before, after *records.Record) {
				changed := keyOf(k.Cluster, cmp.Or(after, before).Object)
				queue.enqueue(changed)
				queue.enqueueWaiting(changed, before, after)
			},
		})
	}
	s := &shard{
		name:    name,
		client:  c,
		tenants: tenants,
		bindings: mirror.New(mirror.Config[kcp.Binding]{
			Name: "apibindings", Wildcard: true, Workspaces: tenants, Convert: kcp.BindingFrom, OnState: queue.enqueueAll,
			Source: c.BindingSource(),
			OnChange: func(k mirror.Key, before, after *kcp.Binding) {
				if k.Name == cmp.Or(after, before).ExportName { // The hub keeps the notes of no other binding.
					known.Set(k.Cluster, cmp.Or(after, &kcp.Binding{}).WorkspacePath)
				}
				queue.enqueue(key{workspace: k.Cluster})
			},
		}),
		placements: mirror.New(mirror.Config[scheduling.Placement]{
			Name: "placements", Wildcard: true, Workspaces: tenants, Convert: routeOf, OnState: queue.enqueueAll,
			Source: mirror.FromClient(c, &scheduling.PlacementList{}, ""),
			OnChange: func(k mirror.Key, before, after *scheduling.Placement) {
				if !reflect.DeepEqual(before, after) {
					queue.enqueue(key{workspace: k.Cluster})
				}
			},
		}),
		namespaces: mirror.New(mirror.Config[metav1.PartialObjectMetadata]{
			Name: "namespaces", Wildcard: true, Workspaces: tenants, Convert: identityOf, OnState: queue.enqueueAll,
			Source: mirror.FromResource(c.Metadata.Resource(provider.Namespaces.WithVersion("v1"))),
			OnChange: func(k mirror.Key, before, after *metav1.PartialObjectMetadata) {
				origin := copies.Origin{Workspace: k.Cluster, Namespace: k.Name}
				if queue.enqueue(namespaceKey(origin)); before == nil || after == nil {
					queue.enqueueMentions(origin)
				}
			},
		}),
		records:          newRecords("syncrecords", &workload.SyncRecordList{}),
		namespaceRecords: newRecords("clustersyncrecords", &workload.ClusterSyncRecordList{}),
	}
	tenants.Names = func() []logicalcluster.Name { return slices.Concat(s.bindings.Workspaces(), s.placements.Workspaces()) }
	return s
}

func (s *shard) newSources(kind provider.Kind, c *caches) (sources *mirror.Mirror[decide.Source]) {
	contents := &contentFilter{caches: c, shard: s}
	return mirror.New(mirror.Config[decide.Source]{
		Name: kind.GroupResource().String(), Wildcard: true, Workspaces: s.tenants, OnState: c.queue.enqueueAll,
		Source: mirror.FromResource(s.client.Dynamic.Resource(kind.GroupVersionResource())).After(s.knowsRoutes),
		Size:   func(source *decide.Source) int64 { return source.Size },
		Same:   func(a, b *decide.Source) bool { return a.Revision == b.Revision },
		Convert: func(object client.Object) *decide.Source {
			k := key{logicalcluster.From(object), object.GetNamespace(), kind.GroupKind(), object.GetName()}
			return contents.filter(k, decide.NewSource(kind, object.(*unstructured.Unstructured), time.Now()), !sources.State().Current)
		},
		OnChange: func(k mirror.Key, before, after *decide.Source) {
			changed := key{k.Cluster, k.Namespace, kind.GroupKind(), k.Name}
			if changed.kind == copies.ServiceKind && (before == nil || after == nil) {
				c.queue.enqueueMentions(changed.origin())
			}
			if after == nil {
				c.contents.release(changed)
			} else if after.Orphans {
				c.orphaned.set(changed, after.UID, true)
			}
			c.queue.enqueue(changed)
		},
	})
}

func (s *shard) newStoredMirrors(kind provider.Kind, queue *queue) *mirror.Mirror[pods.Stored] {
	return mirror.New(mirror.Config[pods.Stored]{
		Name: kind.GroupResource().String() + " (mirrors)", Wildcard: true,
		Source:   mirror.FromResource(s.client.Metadata.Resource(kind.GroupVersionResource())),
		Convert:  func(object client.Object) *pods.Stored { return pods.StoredFrom(object) },
		OnChange: func(k mirror.Key, _, _ *pods.Stored) { queue.wakeMirrors(k.Cluster, mirrorDelay) },
		OnState: func() {
			for _, workspace := range s.bindings.Workspaces() {
				queue.wakeMirrors(workspace, mirrorDelay)
			}
		},
	})
}

func (s *shard) Run(ctx context.Context) {
	roster.RunAll(shards.Scope(ctx, s.name), s.bindings, s.placements, s.namespaces, s.records, s.namespaceRecords)
}

// mirrors returns all of them, by resource.
func (s *shard) mirrors() map[schema.GroupResource]mirror.Any {
	mirrors := map[schema.GroupResource]mirror.Any{
		provider.APIBindings:        s.bindings,
		provider.Placements:         s.placements,
		provider.Namespaces:         s.namespaces,
		provider.SyncRecords:        s.records,
		provider.ClusterSyncRecords: s.namespaceRecords,
	}
	for kind, sources := range s.sources.All() {
		mirrors[kind.GroupResource()] = sources
	}
	return mirrors
}

// isCurrent reports whether the mirrors that every workspace needs are up to date for one.
func (s *shard) isCurrent(workspace logicalcluster.Name) bool {
	essentials := []mirror.Any{s.bindings, s.placements, s.namespaces, s.records, s.namespaceRecords}
	return !slices.ContainsFunc(essentials, func(m mirror.Any) bool { return !m.StateIn(workspace).Current })
}

// routeOf keeps what routes read of a Placement, so a change of its conditions wakes nothing.
func routeOf(object client.Object) *scheduling.Placement {
	p := object.(*scheduling.Placement)
	route := &scheduling.Placement{}
	route.Name = p.Name
	route.Annotations = map[string]string{scheduling.RetryAnnotation: p.Annotations[scheduling.RetryAnnotation]}
	route.Status.NamespaceSelector = p.Status.NamespaceSelector
	for _, target := range p.Status.Targets {
		route.Status.Targets = append(route.Status.Targets, scheduling.TargetStatus{Name: target.Name, UID: target.UID, Role: target.Role})
	}
	return route
}

// identityOf ignores a namespace that is terminating.
func identityOf(object client.Object) *metav1.PartialObjectMetadata {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	annotations := object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return placement.IsBookkeeping(key) })
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Name:            object.GetName(),
		UID:             object.GetUID(),
		ResourceVersion: object.GetResourceVersion(),
		Generation:      object.GetGeneration(),
		Labels:          object.GetLabels(),
		Annotations:     annotations,
	}}
}
