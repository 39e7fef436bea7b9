package syncer

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// shard mirrors the workspaces of one kcp shard that have bound the target.
type shard struct {
	url    string
	client *kcp.Client
	writer report.Writer

	bindings         *mirror.Mirror[kcp.Binding]
	placements       *mirror.Mirror[scheduling.Placement]
	namespaces       *mirror.Mirror[metav1.PartialObjectMetadata]
	records          *mirror.Mirror[records.Record]
	namespaceRecords *mirror.Mirror[records.Record]
	sources          roster.Roster[provider.Kind, *mirror.Mirror[source]]
}

func (s *syncer) newShard(url string, c *kcp.Client) *shard {
	newRecords := func(name string, list client.ObjectList) *mirror.Mirror[records.Record] {
		return mirror.New(mirror.Config[records.Record]{
			Name: name, Wildcard: true, Convert: records.From, OnState: s.lookAgain,
			Source: mirror.FromClient(c, list, "").Labelled(workload.TargetUIDLabel, string(s.target.UID)),
			OnChange: func(key mirror.Key, before, after *records.Record) {
				s.wake(taskFor(key.Cluster, cmp.Or(after, before).Object))
			},
		})
	}
	return &shard{
		url:    url,
		client: c,
		writer: report.Writer{Client: c, Target: s.target},
		bindings: mirror.New(mirror.Config[kcp.Binding]{
			Name: "apibindings", Wildcard: true, Convert: kcp.BindingFrom, OnState: s.lookAgain,
			Source:   c.BindingSource(),
			OnChange: func(key mirror.Key, _, _ *kcp.Binding) { s.wake(workspaceTask(key.Cluster)) },
		}),
		placements: mirror.New(mirror.Config[scheduling.Placement]{
			Name: "placements", Wildcard: true, Convert: routeOf, OnState: s.lookAgain,
			Source: mirror.FromClient(c, &scheduling.PlacementList{}, ""),
			OnChange: func(key mirror.Key, before, after *scheduling.Placement) {
				if !reflect.DeepEqual(before, after) {
					s.wake(workspaceTask(key.Cluster))
				}
			},
		}),
		namespaces: mirror.New(mirror.Config[metav1.PartialObjectMetadata]{
			Name: "namespaces", Wildcard: true, Convert: identityOf, OnState: s.lookAgain,
			Source:   mirror.FromResource(c.Metadata.Resource(provider.Namespaces.WithVersion("v1"))),
			OnChange: func(key mirror.Key, _, _ *metav1.PartialObjectMetadata) { s.wake(namespaceTask(key.Cluster, key.Name)) },
		}),
		records:          newRecords("syncrecords", &workload.SyncRecordList{}),
		namespaceRecords: newRecords("clustersyncrecords", &workload.ClusterSyncRecordList{}),
	}
}

func (s *syncer) newSources(shard *shard, kind provider.Kind) *mirror.Mirror[source] {
	return mirror.New(mirror.Config[source]{
		Name: kind.GroupResource().String(), Wildcard: true, OnState: s.lookAgain,
		Source:  mirror.FromResource(shard.client.Dynamic.Resource(kind.GroupVersionResource())),
		Convert: func(object client.Object) *source { return sourceFrom(kind, object) },
		OnChange: func(key mirror.Key, _, _ *source) {
			s.wake(task{key.Cluster, key.Namespace, kind.GroupKind(), key.Name})
		},
	})
}

// scope returns the context that the shard's mirrors run in.
func (h *shard) scope(ctx context.Context) context.Context {
	return kcp.Everywhere(log.IntoContext(ctx, log.FromContext(ctx).WithValues("shard", kcp.ShardOf(h.url))))
}

func (h *shard) Run(ctx context.Context) {
	roster.RunAll(h.scope(ctx), h.bindings, h.placements, h.namespaces, h.records, h.namespaceRecords)
}

func (h *shard) states() []mirror.State {
	return []mirror.State{h.bindings.State(), h.placements.State(), h.namespaces.State(), h.records.State(), h.namespaceRecords.State()}
}

// routeOf keeps what routes read of a Placement, so a change of its conditions wakes nothing.
func routeOf(object client.Object) *scheduling.Placement {
	p := object.(*scheduling.Placement)
	route := &scheduling.Placement{}
	route.Name = p.Name
	route.Annotations = map[string]string{scheduling.RetryAnnotation: p.Annotations[scheduling.RetryAnnotation]}
	route.Status.NamespaceSelector = p.Status.NamespaceSelector
	for _, target := range p.Status.Targets {
		route.Status.Targets = append(route.Status.Targets, scheduling.TargetStatus{UID: target.UID, Role: target.Role})
	}
	return route
}

func identityOf(object client.Object) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Name:              object.GetName(),
		UID:               object.GetUID(),
		ResourceVersion:   object.GetResourceVersion(),
		Generation:        object.GetGeneration(),
		DeletionTimestamp: object.GetDeletionTimestamp(),
		Labels:            object.GetLabels(),
		Annotations:       withoutBookkeeping(object.GetAnnotations()),
	}}
}

func withoutBookkeeping(pairs map[string]string) map[string]string {
	maps.DeleteFunc(pairs, func(key, _ string) bool { return placement.IsBookkeeping(key) })
	return pairs
}

// view is a workspace that the syncer can see now.
type view struct {
	*shard
	workspace logicalcluster.Name
	binding   *kcp.Binding
	settings  *settings
}

// viewOf returns nil if the workspace's shard is not current, or its binding not in force.
func (s *syncer) viewOf(workspace logicalcluster.Name, settings *settings) *view {
	for _, shard := range s.shards.All() {
		binding := shard.bindings.Get(mirror.Key{Cluster: workspace, Name: s.access})
		if binding == nil || slices.ContainsFunc(shard.states(), func(state mirror.State) bool { return !state.Current }) {
			continue
		}
		v := &view{shard, workspace, binding, settings}
		if v.sees(provider.Placements, provider.Namespaces, provider.SyncRecords, provider.ClusterSyncRecords) {
			return v
		}
	}
	return nil
}

// sees reports whether the binding shows every object of the resources.
func (v *view) sees(resources ...schema.GroupResource) bool {
	return v.binding.Sealed && !v.binding.Deleting && !slices.ContainsFunc(resources, func(resource schema.GroupResource) bool {
		claim, claimed := v.settings.claims[resource]
		return !claimed || !v.binding.Grants(claim)
	})
}

func (v *view) routes() placement.Routes {
	return placement.NewRoutes(slices.Collect(maps.Values(v.placements.List(v.workspace, ""))))
}
