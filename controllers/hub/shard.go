package hub

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
	"github.com/landfall-project/landfall/placement"
)

// shard mirrors the tenants of one kcp shard, and keeps a ledger for each.
type shard struct {
	name string
	// home is the provider workspace.
	home logicalcluster.Name
	// client reaches the hub's export, and workloads the one that serves the imported kinds.
	client, workloads *kcp.Client
	wake              func(logicalcluster.Name)
	// checkClaim is called with a PersistentVolumeClaim that may be gone.
	checkClaim func(mirror.Key)
	// wakeAll is for a change in a mirror's state.
	wakeAll func()

	bindings         *mirror.Mirror[kcp.Binding]
	placements       *mirror.Mirror[scheduling.Placement]
	namespaces       *mirror.Mirror[placement.Namespace]
	records          *mirror.Mirror[records.Record]
	namespaceRecords *mirror.Mirror[records.Record]
	objects          roster.Roster[kindAt, *mirror.Mirror[workload.Revision]]

	mu         sync.Mutex
	workspaces map[logicalcluster.Name]*workspace
}

// kindAt is a kind, and the client through which the hub reads it.
type kindAt struct {
	schema.GroupKind
	resource schema.GroupVersionResource
	client   *kcp.Client
}

func (h *hub) newShard(name string, c, workloads *kcp.Client) *shard {
	s := &shard{name: name, home: h.home, client: c, workloads: workloads, wake: h.queue.AddUrgent, checkClaim: h.volumePool.Add, workspaces: map[logicalcluster.Name]*workspace{}}
	s.wakeAll = func() {
		for _, name := range s.workspaceNames() {
			h.queue.Add(name)
		}
	}
	s.bindings = mirror.New(mirror.Config[kcp.Binding]{
		Name: "apibindings", Wildcard: true, Convert: landfallBinding, OnState: s.wakeAll,
		Source:   c.BindingSource(),
		OnChange: func(key mirror.Key, _, _ *kcp.Binding) { s.change(key.Cluster, func(*placement.Ledger) {}) },
	})
	s.placements = mirror.New(mirror.Config[scheduling.Placement]{
		Name: "placements", Wildcard: true, Convert: compact[*scheduling.Placement], OnState: s.wakeAll,
		Source: mirror.FromClient(c, &scheduling.PlacementList{}, ""),
		OnChange: func(key mirror.Key, before, after *scheduling.Placement) {
			// After a restart the census must be whole before any workspace is scheduled.
			// Only so many of a workspace's Placements have targets, which bounds this work.
			if before == nil && len(after.Status.Targets) > 0 {
				h.count(key.Cluster, s.placementsOf(key.Cluster), nil)
			}
			s.change(key.Cluster, func(*placement.Ledger) {})
		},
	})
	s.namespaces = mirror.New(mirror.Config[placement.Namespace]{
		Name: "namespaces", Wildcard: true, Convert: namespaceFrom, OnState: s.wakeAll,
		Source: mirror.FromResource(c.Metadata.Resource(provider.Namespaces.WithVersion("v1"))),
		OnChange: func(key mirror.Key, _, after *placement.Namespace) {
			if after == terminating {
				after = nil
			}
			s.change(key.Cluster, func(ledger *placement.Ledger) { ledger.SetNamespace(key.Name, after) })
		},
	})
	s.records = s.newRecords("syncrecords", &workload.SyncRecordList{})
	s.namespaceRecords = s.newRecords("clustersyncrecords", &workload.ClusterSyncRecordList{})
	return s
}

func (s *shard) newRecords(name string, list client.ObjectList) *mirror.Mirror[records.Record] {
	return mirror.New(mirror.Config[records.Record]{
		Name: name, Wildcard: true, Convert: recordFrom, OnState: s.wakeAll, OnChange: s.recordChanged,
		Source: mirror.FromClient(s.client, list, ""),
	})
}

func (s *shard) recordChanged(key mirror.Key, before, after *records.Record) {
	var status *workload.RecordStatus
	if after != nil {
		status = &after.Status
	}
	spec := cmp.Or(after, before).RecordSpec
	s.change(key.Cluster, func(ledger *placement.Ledger) { ledger.SetRecord(spec.Object, spec.Target.UID, status) })
	if after != nil && awaitsConfirmation(after) {
		s.checkClaim(mirror.Key{Cluster: key.Cluster, Namespace: spec.Object.Namespace, Name: spec.Object.Name})
	}
}

// followKinds mirrors kcp's own kinds through the hub's claims, and imported ones
// through the export that serves them, which needs nothing from tenants.
func (s *shard) followKinds(ctx context.Context, imported []provider.Kind) {
	var wanted []kindAt
	for _, kind := range provider.NativeKinds() {
		wanted = append(wanted, kindAt{kind.GroupKind(), kind.GroupVersionResource(), s.client})
	}
	for _, kind := range imported {
		wanted = append(wanted, kindAt{kind.GroupKind(), kind.GroupVersionResource(), s.workloads})
	}

	// A mirror that stops is cleared from the ledgers before its successor can fill them.
	running := s.objects.All()
	s.objects.Set(ctx, slices.DeleteFunc(slices.Clone(wanted), func(kind kindAt) bool { return running[kind] == nil }), nil)
	for kind, objects := range running {
		if !slices.Contains(wanted, kind) {
			for key := range objects.All() {
				s.objectChanged(kind.GroupKind, key, nil)
			}
		}
	}
	s.objects.Set(shards.Scope(ctx, s.name), wanted, func(kind kindAt) *mirror.Mirror[workload.Revision] {
		return mirror.New(mirror.Config[workload.Revision]{
			Name: kind.resource.GroupResource().String(), Wildcard: true, OnState: s.wakeAll,
			Source:   kind.client.Outlines(kind.resource, metav1.NamespaceAll),
			Convert:  func(object client.Object) *workload.Revision { return revisionFrom(kind.GroupKind, object) },
			OnChange: func(key mirror.Key, _, after *workload.Revision) { s.objectChanged(kind.GroupKind, key, after) },
		})
	})
}

func (s *shard) objectChanged(kind schema.GroupKind, key mirror.Key, revision *workload.Revision) {
	object := workload.ObjectReference{Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
	s.change(key.Cluster, func(ledger *placement.Ledger) { ledger.SetObject(object, *cmp.Or(revision, new(workload.Revision))) })
	if revision == nil && kind == copies.ClaimKind {
		s.checkClaim(key)
	}
}

func (s *shard) Run(ctx context.Context) {
	roster.RunAll(shards.Scope(ctx, s.name), s.bindings, s.placements, s.namespaces, s.records, s.namespaceRecords)
}

// placementsOf returns a workspace's Placements by name.
func (s *shard) placementsOf(workspace logicalcluster.Name) []*scheduling.Placement {
	return slices.SortedFunc(maps.Values(s.placements.List(workspace, "")), func(a, b *scheduling.Placement) int {
		return cmp.Compare(a.Name, b.Name)
	})
}
