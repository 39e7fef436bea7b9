package hub

import (
	"cmp"
	"context"
	"maps"
	"slices"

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

// shard mirrors the tenants and Locations of one kcp shard.
type shard struct {
	name string
	// home is the provider workspace.
	home logicalcluster.Name
	// client reaches the hub's export, workloads the one that serves the imported kinds, and operator that of Locations.
	client, workloads, operator *kcp.Client
	// enqueueClaim is called with a PersistentVolumeClaim that may be gone, or with a workspace for all of its own.
	enqueueClaim func(mirror.Key)
	// enqueueAll queues each of the shard's workspaces.
	enqueueAll func()
	// names is shared by all shards.
	names *nameIndex

	locations        *mirror.Mirror[scheduling.Location]
	bindings         *mirror.Mirror[kcp.Binding]
	placements       *mirror.Mirror[scheduling.Placement]
	namespaces       *mirror.Mirror[placement.Namespace]
	records          *mirror.Mirror[records.Record]
	namespaceRecords *mirror.Mirror[records.Record]
	objects          roster.Roster[kindAt, *mirror.Mirror[workload.Revision]]
	workspaces       *workspaceStates
	// requests has a mirror for each kind. No status depends on them.
	requests []roster.Runner
	// tenants is how the mirrors list workspace by workspace.
	tenants *mirror.Workspaces
}

// kindAt is a kind, and the client through which the hub reads it.
type kindAt struct {
	schema.GroupKind
	resource schema.GroupVersionResource
	client   *kcp.Client
}

func (h *hub) newShard(name string, clientOf func(export string) *kcp.Client) *shard {
	c := clientOf(provider.PlacementExport)
	s := &shard{
		name: name, home: h.caches.home.name, enqueueClaim: h.volumeClaims.Add, names: h.names,
		client: c, workloads: clientOf(provider.WorkloadExport), operator: clientOf(provider.OperatorExport),
		workspaces: &workspaceStates{enqueue: h.workspaceQueue.AddUrgent, byName: map[logicalcluster.Name]*workspaceState{}},
	}
	s.tenants = &mirror.Workspaces{Names: s.workspaces.names, In: kcp.In}
	s.enqueueAll = func() {
		for _, name := range s.workspaces.names() {
			h.workspaces.Add(name)
		}
	}
	s.locations = mirror.New(mirror.Config[scheduling.Location]{
		Name: "locations", Wildcard: true, Convert: compact[*scheduling.Location], OnState: h.fleetChanged, OnChange: h.locationChanged,
		Source: mirror.FromClient(s.operator, &scheduling.LocationList{}, ""),
	})
	s.bindings = mirror.New(mirror.Config[kcp.Binding]{
		Name: "apibindings", Wildcard: true, Workspaces: s.tenants, Convert: landfallBinding, OnState: s.enqueueAll,
		Source:   c.BindingSource(),
		OnChange: s.bindingChanged,
	})
	s.placements = mirror.New(mirror.Config[scheduling.Placement]{
		Name: "placements", Wildcard: true, Workspaces: s.tenants, Convert: compact[*scheduling.Placement], OnState: s.enqueueAll,
		Source: mirror.FromClient(c, &scheduling.PlacementList{}, ""),
		OnChange: func(key mirror.Key, before, after *scheduling.Placement) {
			// After a restart usage must be complete before any workspace is scheduled.
			// Only so many of a workspace's Placements have targets, which bounds this work.
			if before == nil && len(after.Status.Targets) > 0 {
				h.recordUsage(key.Cluster, s.placementsOf(key.Cluster), nil)
			}
			s.workspaces.changed(key.Cluster)
		},
	})
	s.namespaces = mirror.New(mirror.Config[placement.Namespace]{
		Name: "namespaces", Wildcard: true, Workspaces: s.tenants, Convert: namespaceFrom, OnState: s.enqueueAll,
		Source: mirror.FromResource(c.Metadata.Resource(provider.Namespaces.WithVersion("v1"))),
		OnChange: func(key mirror.Key, _, after *placement.Namespace) {
			if after == terminating {
				after = nil
			}
			s.workspaces.changed(key.Cluster, func(ledger *placement.Ledger) { ledger.SetNamespace(key.Name, after) })
		},
	})
	s.records = s.newRecords("syncrecords", &workload.SyncRecordList{})
	s.namespaceRecords = s.newRecords("clustersyncrecords", &workload.ClusterSyncRecordList{})
	s.requests = s.newRequests(h.requests.Add)
	return s
}

func (s *shard) newRecords(name string, list client.ObjectList) *mirror.Mirror[records.Record] {
	return mirror.New(mirror.Config[records.Record]{
		Name: name, Wildcard: true, Workspaces: s.tenants, Convert: recordFrom, OnState: s.enqueueAll, OnChange: s.recordChanged,
		Source: mirror.FromClient(s.client, list, ""),
	})
}

func (s *shard) bindingChanged(key mirror.Key, before, after *kcp.Binding) {
	s.workspaces.changed(key.Cluster)
	if before == nil && after.ExportName == provider.WorkloadExport {
		s.enqueueClaim(mirror.Key{Cluster: key.Cluster})
	}
}

func (s *shard) recordChanged(key mirror.Key, before, after *records.Record) {
	var status *workload.RecordStatus
	if after != nil {
		status = &after.Status
	}
	spec := cmp.Or(after, before).RecordSpec
	s.names.setRecord(key.Cluster, spec, after != nil)
	s.workspaces.changed(key.Cluster, func(ledger *placement.Ledger) { ledger.SetRecord(spec.Object, spec.Target.UID, status) })
	if after != nil && awaitsConfirmation(after) {
		s.enqueueClaim(mirror.Key{Cluster: key.Cluster, Namespace: spec.Object.Namespace, Name: spec.Object.Name})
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
			Name: kind.resource.GroupResource().String(), Wildcard: true, Workspaces: s.tenants, OnState: s.enqueueAll,
			Source:   kind.client.Outlines(kind.resource, metav1.NamespaceAll),
			Convert:  func(object client.Object) *workload.Revision { return revisionFrom(kind.GroupKind, object) },
			OnChange: func(key mirror.Key, _, after *workload.Revision) { s.objectChanged(kind.GroupKind, key, after) },
		})
	})
}

func (s *shard) objectChanged(kind schema.GroupKind, key mirror.Key, revision *workload.Revision) {
	object := workload.ObjectReference{Group: kind.Group, Kind: kind.Kind, Namespace: key.Namespace, Name: key.Name}
	s.workspaces.changed(key.Cluster, func(ledger *placement.Ledger) { ledger.SetObject(object, *cmp.Or(revision, new(workload.Revision))) })
	if revision == nil && kind == copies.ClaimKind {
		s.enqueueClaim(key)
	}
}

func (s *shard) Run(ctx context.Context) {
	roster.RunAll(shards.Scope(ctx, s.name), append(s.requests, s.locations, s.bindings, s.placements, s.namespaces, s.records, s.namespaceRecords)...)
}

// placementsOf returns a workspace's Placements by name.
func (s *shard) placementsOf(workspace logicalcluster.Name) []*scheduling.Placement {
	return slices.SortedFunc(maps.Values(s.placements.List(workspace, "")), func(a, b *scheduling.Placement) int {
		return cmp.Compare(a.Name, b.Name)
	})
}

// isCurrent reports whether the mirrors that every workspace needs, besides that of Placements, are up to date.
func (s *shard) isCurrent(workspace logicalcluster.Name) bool {
	return s.bindings.StateIn(workspace).Current && s.namespaces.StateIn(workspace).Current &&
		s.records.StateIn(workspace).Current && s.namespaceRecords.StateIn(workspace).Current
}

// isLoaded reports whether what a mirror lacks did not exist when it was last current.
func (s *shard) isLoaded(resource schema.GroupResource, state mirror.State) bool {
	return state.Listed || !s.fails(resource, state)
}

func (s *shard) allLoaded() bool {
	for resource, m := range s.mirrors() {
		if !s.isLoaded(resource, m.State()) {
			return false
		}
	}
	return true
}

// mirrors returns those of the tenants' resources.
func (s *shard) mirrors() map[schema.GroupResource]mirror.Any {
	mirrors := map[schema.GroupResource]mirror.Any{
		provider.APIBindings:        s.bindings,
		provider.Placements:         s.placements,
		provider.Namespaces:         s.namespaces,
		provider.SyncRecords:        s.records,
		provider.ClusterSyncRecords: s.namespaceRecords,
	}
	for kind, objects := range s.objects.All() {
		mirrors[kind.resource.GroupResource()] = objects
	}
	return mirrors
}

func (s *shard) fails(resource schema.GroupResource, state mirror.State) bool {
	return mirror.Fails(state, func() bool {
		if resource.Group == provider.APIBindings.Group || resource == provider.Namespaces || !s.bindings.State().Current ||
			slices.ContainsFunc(provider.NativeKinds(), func(kind provider.Kind) bool { return kind.GroupResource() == resource }) {
			return true // kcp's own resources are always served.
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(s.bindings.All())), func(binding *kcp.Binding) bool {
			return binding.ExportCluster == s.home && !binding.Deleting && slices.Contains(binding.Resources, resource)
		})
	})
}
