package observe

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/placement"
)

func follow[T any](ctx context.Context, o *Observer, source mirror.Source, convert func(client.Object) *T) *mirror.Mirror[T] {
	m := mirror.New(mirror.Config[T]{
		Source:   source,
		Convert:  convert,
		OnChange: func(mirror.Key, *T, *T) { o.notify() },
		OnState:  o.notify,
	})
	go m.Run(ctx)
	return m
}

// watchPlacements watches the cluster-scoped resources.
func (o *Observer) watchPlacements(ctx context.Context) {
	without := func(resource schema.GroupResource, recordsOnly bool) func(*snapshot.Snapshot) bool {
		return func(s *snapshot.Snapshot) bool {
			s.Forbidden = append(s.Forbidden, resource.Resource)
			s.RecordsOnly = s.RecordsOnly || recordsOnly
			return true
		}
	}
	placements := follow(ctx, o, mirror.FromClient(o.client, &scheduling.PlacementList{}, ""),
		func(object client.Object) *scheduling.Placement { return object.(*scheduling.Placement) })
	namespaces := follow(ctx, o, mirror.FromResource(o.client.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("namespaces"))),
		func(object client.Object) *snapshot.Object { return objectOf(object, placement.NotSkipped) })
	watched := follow(ctx, o, mirror.FromClient(o.client, &workload.ClusterSyncRecordList{}, ""), records.From)
	o.feeds = append(o.feeds, feed{
		resource: provider.Placements.Resource, state: placements.State, forbidden: without(provider.Placements, true),
		fill: func(s *snapshot.Snapshot) { s.Placements = slices.Collect(maps.Values(placements.All())) },
	}, feed{
		resource: provider.Namespaces.Resource, state: namespaces.State, forbidden: without(provider.Namespaces, true),
		fill: func(s *snapshot.Snapshot) { addObjects(s, snapshot.NamespaceKind, namespaces) },
	}, feed{
		resource: provider.ClusterSyncRecords.Resource, state: watched.State, forbidden: without(provider.ClusterSyncRecords, false),
		fill: func(s *snapshot.Snapshot) {
			if !s.RecordsOnly {
				s.Read[snapshot.Ref{GroupKind: snapshot.NamespaceKind}] = true
				addRecords(s, watched)
			}
		},
	})
}

// watchWorkloads watches the scope's objects and records, each through just one watch.
func (o *Observer) watchWorkloads(ctx context.Context) {
	wanted := sets.New[snapshot.Ref]()
	for _, kind := range o.kinds {
		unsynced := o.scope.Unsynced && kind.Sync == catalog.Unsynced && (kind.Namespaced || o.scope.Namespace == "")
		if o.scope.Everything && (kind.Sync.Copied() || unsynced) {
			wanted.Insert(snapshot.Ref{GroupKind: kind.GroupKind, Namespace: o.scope.Namespace})
		}
	}
	for _, ref := range o.scope.Objects {
		if kind, _ := o.kinds.ByKind(ref.GroupKind); kind.Sync.Copied() && !wanted.Has(snapshot.Ref{GroupKind: ref.GroupKind}) {
			wanted.Insert(snapshot.Ref{GroupKind: ref.GroupKind, Namespace: ref.Namespace})
		}
	}
	namespaces := sets.New[string]()
	for part := range wanted {
		namespaces.Insert(part.Namespace)
	}
	for _, namespace := range sets.List(namespaces) {
		o.watchRecords(ctx, namespace)
	}
	parts := slices.SortedFunc(maps.Keys(wanted), snapshot.Ref.Compare)
	for _, part := range parts {
		o.watchKind(ctx, part)
	}
	o.watchRights(ctx, parts)
}

func (o *Observer) watchRecords(ctx context.Context, namespace string) {
	watched := follow(ctx, o, mirror.FromClient(o.client, &workload.SyncRecordList{}, namespace), records.From)
	o.feeds = append(o.feeds, feed{
		resource: provider.SyncRecords.Resource,
		state:    watched.State,
		fill:     func(s *snapshot.Snapshot) { addRecords(s, watched) },
	})
}

// watchKind watches one kind in one namespace, or in all.
func (o *Observer) watchKind(ctx context.Context, part snapshot.Ref) {
	kind, _ := o.kinds.ByKind(part.GroupKind)
	objects := follow(ctx, o, o.client.Outlines(kind.Resource, part.Namespace),
		func(object client.Object) *snapshot.Object {
			return objectOf(object, placement.Skip(kind.GroupKind, object))
		})
	named := o.newGetter(kind, part.Namespace)
	resource := kind.Resource.GroupResource().String()
	o.feeds = append(o.feeds, feed{
		resource: resource,
		state:    objects.State,
		fill: func(s *snapshot.Snapshot) {
			s.Read[part] = true
			addObjects(s, kind.GroupKind, objects)
		},
		forbidden: func(s *snapshot.Snapshot) bool {
			answered, complete := named.fill(ctx, s)
			if kind.Sync.Copied() && (o.scope.Everything || !complete) {
				s.Forbidden = append(s.Forbidden, resource)
			}
			return answered
		},
	})
}

func objectOf(object metav1.Object, skip placement.SkipReason) *snapshot.Object {
	return &snapshot.Object{
		Revision:    placement.RevisionOf(object),
		Labels:      object.GetLabels(),
		Skip:        skip,
		Terminating: object.GetDeletionTimestamp() != nil,
	}
}

func addObjects(s *snapshot.Snapshot, kind schema.GroupKind, objects *mirror.Mirror[snapshot.Object]) {
	for key, object := range objects.All() {
		s.Objects[snapshot.Ref{GroupKind: kind, Namespace: key.Namespace, Name: key.Name}] = *object
	}
}

func addRecords(s *snapshot.Snapshot, watched *mirror.Mirror[records.Record]) {
	s.Records = slices.AppendSeq(s.Records, maps.Values(watched.All()))
}
