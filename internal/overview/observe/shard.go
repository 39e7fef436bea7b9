package observe

import (
	"context"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/overview"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
)

// shard mirrors the tenants of one kcp shard, through the hub's export.
type shard struct {
	name   string
	client *kcp.Client

	// tenants holds the bindings of that export.
	tenants    *mirror.Mirror[struct{}]
	placements *mirror.Mirror[scheduling.Placement]
	// These hold only the records that are in trouble.
	records, namespaceRecords *mirror.Mirror[records.Record]
}

func newShard(name string, c *kcp.Client, home logicalcluster.Name, changed func()) *shard {
	s := &shard{name: name, client: c}
	workspaces := &mirror.Workspaces{Names: s.workspaces, In: kcp.In}
	s.tenants = newMirror(mirror.FromResource(c.Bindings()), workspaces, changed, func(object client.Object) *struct{} {
		if !provider.BindsPlacements(kcp.BindingFrom(object), home) {
			return nil
		}
		return &struct{}{}
	})
	s.placements = newMirror(mirror.FromClient(c, &scheduling.PlacementList{}, ""), workspaces, changed, lean[*scheduling.Placement])
	s.records = newMirror(mirror.FromClient(c, &workload.SyncRecordList{}, ""), workspaces, changed, troubledRecord)
	s.namespaceRecords = newMirror(mirror.FromClient(c, &workload.ClusterSyncRecordList{}, ""), workspaces, changed, troubledRecord)
	return s
}

// newMirror spans workspaces, unless those are nil.
func newMirror[T any](source mirror.Source, workspaces *mirror.Workspaces, changed func(), convert func(client.Object) *T) *mirror.Mirror[T] {
	return mirror.New(mirror.Config[T]{
		Source: source, Wildcard: workspaces != nil, Workspaces: workspaces, Convert: convert,
		OnState: changed, OnChange: func(mirror.Key, *T, *T) { changed() },
	})
}

func lean[T client.Object](object client.Object) T {
	object.SetManagedFields(nil)
	return object.(T)
}

func troubledRecord(object client.Object) *records.Record {
	if record := records.From(object); record != nil && overview.Troubled(&record.Status) {
		return record
	}
	return nil
}

func (s *shard) Run(ctx context.Context) {
	roster.RunAll(shards.Scope(ctx, s.name), s.tenants, s.placements, s.records, s.namespaceRecords)
}

func (s *shard) workspaces() []logicalcluster.Name {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.tenants.Workspaces(), s.placements.Workspaces()))))
}

// err says why the shard, or one workspace of it, is not read.
func (s *shard) err(stateOf func(mirror.Any) mirror.State) error {
	if err := errOf(stateOf(s.tenants)); err != nil {
		return err
	}
	for _, m := range []mirror.Any{s.placements, s.records, s.namespaceRecords} {
		if state := stateOf(m); mirror.Fails(state, func() bool { return len(s.tenants.Workspaces()) > 0 }) {
			return errOf(state)
		}
	}
	return nil
}

func (s *shard) addTo(r *reading) {
	if err := s.err(mirror.Any.State); err != nil {
		r.miss("the shard "+s.name, s.name, err)
		return
	}
	r.Shards++
	troubled := map[logicalcluster.Name][]*records.Record{}
	for _, m := range []*mirror.Mirror[records.Record]{s.records, s.namespaceRecords} {
		for key, record := range m.All() {
			troubled[key.Cluster] = append(troubled[key.Cluster], record)
		}
	}
	for _, name := range s.workspaces() {
		if err := s.err(func(m mirror.Any) mirror.State { return m.StateIn(name) }); err != nil {
			r.miss("the workspace "+name.String(), s.name, err)
			continue
		}
		workspace := overview.Workspace{Records: troubled[name]}
		for _, p := range s.placements.List(name, "") {
			workspace.Placements = append(workspace.Placements, p)
		}
		r.Workspaces[name], r.clients[name] = workspace, s.client
	}
}
