package syncer

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/cached"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/paths"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// caches is all that the syncer knows without asking.
type caches struct {
	target workload.TargetReference
	// export names the target's export, its bindings, and its namespace in the provider workspace.
	export string
	policy report.Policy
	queue  *queue
	// provider reaches the provider workspace.
	provider *kcp.Client
	quotas   *quotas
	contents *contentBudget
	history  history

	// settings is nil until the SyncTarget and its export have been read.
	settings         atomic.Pointer[settings]
	cluster          *inventory
	shards           roster.Roster[string, *shard]
	departures       *mirror.Mirror[departure]
	namespaces       states[namespaceState]
	namespaceRetries states[decide.Retry]
	objects          states[objectState]
	// orphaned holds the sources that were seen being deleted without their dependents, until their copies are gone.
	orphaned states[types.UID]
	secrets  secretIndexes
	paths    paths.Directory
}

// departure is the hub's notice that a workspace has left the target.
type departure struct {
	provider.Departure
	version string
	seen    time.Time
}

func newCaches(providerClient *kcp.Client, clusterClient *cluster.Client, target *workload.SyncTarget, options Options, queue *queue) *caches {
	c := &caches{
		target: workload.TargetReference{Name: target.Name, UID: target.UID},
		export: provider.TargetName(target.Name, target.UID),
		policy: options.Policy, queue: queue, provider: providerClient, history: newHistory(),
	}
	c.cluster = newInventory(clusterClient, queue, options.RelistInterval)
	limit := decide.Usage{
		Objects: cmp.Or(options.MaxObjectsPerWorkspace, DefaultMaxObjectsPerWorkspace), Bytes: cmp.Or(options.MaxBytesPerWorkspace, DefaultMaxBytesPerWorkspace),
	}
	c.quotas = &quotas{limit: limit, queue: queue, byWorkspace: map[logicalcluster.Name]*quota{}}
	c.contents = &contentBudget{limit: limit.Bytes, kept: map[logicalcluster.Name]*tally{}}
	c.departures = mirror.New(mirror.Config[departure]{
		Name:   "departures",
		Source: mirror.FromClient(providerClient, &corev1.ConfigMapList{}, c.export),
		Convert: func(object client.Object) *departure {
			if stored, ok := provider.DepartureFrom(object.(*corev1.ConfigMap)); ok {
				return &departure{stored, object.GetResourceVersion(), time.Now()}
			}
			return nil
		},
		OnChange: func(_ mirror.Key, before, after *departure) {
			queue.enqueue(key{workspace: cmp.Or(after, before).Workspace})
		},
	})
	return c
}

func (c *caches) departureOf(workspace logicalcluster.Name) *departure {
	return c.departures.Get(mirror.Key{Namespace: c.export, Name: provider.DepartureName(workspace)})
}

// workspace is one that the syncer can see now.
type workspace struct {
	evidence.Workspace
	name  logicalcluster.Name
	shard *shard
}

// workspace returns nil if the workspace's shard is not current, or its binding not in force.
func (c *caches) workspace(name logicalcluster.Name, settings *settings) *workspace {
	for _, shard := range c.shards.All() {
		binding := shard.bindings.Get(mirror.Key{Cluster: name, Name: c.export})
		if binding == nil || !shard.isCurrent(name) {
			continue
		}
		w := &workspace{evidence.Workspace{Client: shard.client, Binding: binding, Claims: settings.permissionClaims}, name, shard}
		if w.Shows(provider.Placements, provider.Namespaces, provider.SyncRecords, provider.ClusterSyncRecords) {
			return w
		}
	}
	return nil
}

func (w *workspace) routes() placement.Routes { return w.shard.routes(w.name) }

func (s *shard) routes(workspace logicalcluster.Name) placement.Routes {
	return placement.NewRoutes(slices.Collect(maps.Values(s.placements.List(workspace, ""))))
}

// namespace gives nil for one that is terminating or gone.
func (w *workspace) namespace(name string) cached.Value[*metav1.PartialObjectMetadata] {
	return w.shard.namespaces.Read(mirror.Key{Cluster: w.name, Name: name})
}

// subject is the object or namespace of one reconcile, and where it is cached.
type subject struct {
	key
	caches   *caches
	settings *settings
	// home is nil if the workspace cannot be seen. No record is then written.
	home *workspace
	// clusterNamespace is the name of the key's namespace on the cluster.
	clusterNamespace string
	// pod is set if the cluster's words are about one.
	pod pods.Private
	// proposal is set in a check.
	proposal *proposal
}

func (c *caches) subject(k key) subject {
	settings := c.settings.Load()
	return subject{key: k, caches: c, settings: settings, home: c.workspace(k.workspace, settings), clusterNamespace: c.clusterNamespace(k.origin())}
}

// sources returns the cache of a kind in the subject's workspace, or nil if the workspace does not show it.
func (s subject) sources(groupKind schema.GroupKind) *mirror.Mirror[decide.Source] {
	kind, known := s.settings.kind(groupKind)
	if !known || s.home == nil || !s.home.Shows(kind.GroupResource()) {
		return nil
	}
	sources, _ := s.home.shard.sources.Get(kind)
	return sources
}

// copies returns the cache of a kind's copies, or nil if the target does not list the kind.
func (s subject) copies(groupKind schema.GroupKind) *mirror.Mirror[decide.Copy] {
	kind, _ := s.settings.kind(groupKind)
	cache, _ := s.caches.cluster.copies.Get(kind)
	return cache
}

// source reads an object of the subject's namespace.
func (s subject) source(kind schema.GroupKind, name string) (source cached.Value[*decide.Source]) {
	if sources := s.sources(kind); sources != nil {
		source = sources.Read(mirror.Key{Cluster: s.workspace, Namespace: s.namespace, Name: name})
	}
	return source
}

func (s subject) volumeClaim(name string) cached.Value[*decide.VolumeClaim] {
	return s.caches.cluster.volumeClaims.Read(mirror.Key{Namespace: s.clusterNamespace, Name: name})
}

func (s subject) records() *mirror.Mirror[records.Record] {
	if s.kind == copies.NamespaceKind {
		return s.home.shard.namespaceRecords
	}
	return s.home.shard.records
}

// readTarget returns the inputs that objects and namespaces have in common.
func (c *caches) readTarget(s subject) (target decide.Target, record cached.Value[*records.Record]) {
	if s.home != nil {
		record = s.records().Read(s.ofRecord(c.target))
	}
	target = decide.Target{Paused: s.settings.paused, Policy: c.policy, Redactor: s.redactor(), SecretsLoading: s.secretsLoading()}
	target.ReachableSince = ptr.Deref(c.cluster.reachableSince.Load(), time.Time{})
	return target, record
}
