package syncer

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
	"github.com/landfall-project/landfall/internal/shards"
)

var errTargetGone = errors.New("the SyncTarget has been deleted")

// settings is what the operator asks of the syncer, through its SyncTarget and its export.
type settings struct {
	paused    bool
	resources []workload.GroupResource
	policy    workload.NamespacePolicy
	// policyDigest changes with what policy puts on the cluster.
	policyDigest string
	healthRules  []workload.HealthRule
	// rules are those, compiled when the settings are adopted.
	rules map[schema.GroupKind]*health.Rule

	// kinds holds every kind that a workspace can have, and listed those that the target syncs.
	kinds  []provider.Kind
	listed []provider.Kind
	// mirrored and requestKinds are those that the export claims. With mirrorsPods false, mirrors are only removed.
	mirrored     []provider.Kind
	mirrorsPods  bool
	requestKinds []string

	permissionClaims []kcp.Claim
	shards           []string
}

func newSettings(spec *workload.SyncTargetSpec, export kcp.Export, shardNames []string) (*settings, error) {
	imported, err := provider.ImportedKinds(export.Annotations)
	if err != nil {
		return nil, err
	}
	policy, err := json.Marshal(workload.NamespacePolicy{Labels: spec.Namespaces.Labels, Objects: spec.Namespaces.Objects})
	if err != nil {
		return nil, err
	}
	s := &settings{
		paused:           spec.Paused,
		resources:        spec.Resources,
		policy:           spec.Namespaces,
		policyDigest:     digest.Of(13, string(policy)),
		mirrorsPods:      spec.PodMirrors != workload.PodMirrorsDisabled,
		healthRules:      spec.HealthRules,
		kinds:            append(provider.NativeKinds(), imported...),
		permissionClaims: export.Claims,
		shards:           shardNames,
	}
	for _, kind := range s.kinds {
		if slices.Contains(spec.Resources, workload.GroupResource(kind.GroupResource())) {
			s.listed = append(s.listed, kind)
		}
	}
	isClaimed := func(resource schema.GroupResource) bool {
		return slices.ContainsFunc(export.Claims, func(claim kcp.Claim) bool { return claim.GroupResource == resource })
	}
	s.mirrored = slices.DeleteFunc(provider.MirroredKinds(imported), func(kind provider.Kind) bool { return !isClaimed(kind.GroupResource()) })
	for _, kind := range api.Kinds() {
		if isClaimed(kind.Resource()) {
			s.requestKinds = append(s.requestKinds, kind.Name)
		}
	}
	return s, nil
}

func (s *settings) kind(groupKind schema.GroupKind) (provider.Kind, bool) {
	at := slices.IndexFunc(s.kinds, func(kind provider.Kind) bool { return kind.GroupKind() == groupKind })
	if at < 0 {
		return provider.Kind{}, false
	}
	return s.kinds[at], true
}

// settingsWatcher follows the SyncTarget and its export, and starts and stops caches as kinds and shards come and go.
type settingsWatcher struct {
	caches  *caches
	targets *mirror.Mirror[workload.SyncTarget]
	export  *shards.Follower

	mu       sync.Mutex
	spec     *workload.SyncTargetSpec
	topology shards.Topology
}

func newSettingsWatcher(ctx context.Context, stop context.CancelCauseFunc, caches *caches) *settingsWatcher {
	w := &settingsWatcher{caches: caches}
	w.targets = mirror.New(mirror.Config[workload.SyncTarget]{
		Name:    "synctargets/" + caches.target.Name,
		Source:  mirror.FromClient(caches.provider, &workload.SyncTargetList{}, "").Named(caches.target.Name),
		Convert: func(object client.Object) *workload.SyncTarget { return object.(*workload.SyncTarget) },
		OnChange: func(_ mirror.Key, before, after *workload.SyncTarget) {
			switch {
			case after == nil || after.UID != caches.target.UID:
				stop(errTargetGone)
			case before == nil || !reflect.DeepEqual(before.Spec, after.Spec):
				w.update(ctx, func() { w.spec = &after.Spec })
			}
		},
	})
	w.export = shards.NewFollower(caches.provider, []string{caches.export}, func(ctx context.Context, topology shards.Topology) {
		w.update(ctx, func() { w.topology = topology })
	})
	return w
}

func (w *settingsWatcher) Run(ctx context.Context) {
	roster.RunAll(ctx, w.targets, w.export)
	w.adopt(ctx, &settings{})
}

func (w *settingsWatcher) update(ctx context.Context, change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	export, found := w.topology.Exports[w.caches.export]
	if w.spec == nil || !found {
		return
	}
	if next, err := newSettings(w.spec, export, w.topology.Names); err != nil {
		log.FromContext(ctx).Error(err, "Cannot read the target's settings; run landfall join again")
	} else if !next.equal(w.caches.settings.Load()) {
		next.rules = compileRules(ctx, next.healthRules)
		w.adopt(ctx, next)
	}
}

// equal compares new settings with those in force, which may be nil.
func (s *settings) equal(adopted *settings) bool {
	if adopted == nil {
		return false
	}
	uncompiled := *adopted
	uncompiled.rules = nil
	return reflect.DeepEqual(s, &uncompiled)
}

// compileRules leaves out those for Kubernetes' own kinds, on whose health moves and Jobs depend.
func compileRules(ctx context.Context, rules []workload.HealthRule) map[schema.GroupKind]*health.Rule {
	compiled := map[schema.GroupKind]*health.Rule{}
	for _, rule := range rules {
		kind := schema.GroupKind{Group: rule.Group, Kind: rule.Kind}
		if builtin.IsGroup(kind.Group) {
			log.FromContext(ctx).Info("Ignoring a health rule, since it is not for a custom kind", "kind", kind.String())
		} else if compiled[kind] = health.Compile(rule); compiled[kind].Err != nil {
			log.FromContext(ctx).Error(compiled[kind].Err, "A health rule is invalid; no copy of its kind is healthy", "kind", kind.String())
		}
	}
	return compiled
}

func (w *settingsWatcher) adopt(ctx context.Context, next *settings) {
	c := w.caches
	for _, stopped := range c.shards.Set(ctx, next.shards, func(name string) *shard {
		return newShard(name, w.topology.Client(name, c.export), c.target.UID, c.queue, &c.paths)
	}) {
		stopped.sources.Stop()
		stopped.storedMirrors.Stop()
		stopped.requests.Stop()
	}
	for name, shard := range c.shards.All() {
		ctx := shards.Scope(ctx, name)
		shard.sources.Set(ctx, next.kinds, func(kind provider.Kind) *mirror.Mirror[decide.Source] { return shard.newSources(kind, c) })
		shard.storedMirrors.Set(ctx, next.mirrored, func(kind provider.Kind) *mirror.Mirror[pods.Stored] { return shard.newStoredMirrors(kind, c.queue) })
		shard.requests.Set(ctx, next.requestKinds, func(kind string) *mirror.Mirror[openRequest] { return shard.newRequests(kind, c.queue) })
	}
	c.cluster.watchForeignSecrets(ctx, next.listed)
	c.cluster.obstacles.watchAddresses(ctx, next.listed)
	c.cluster.copies.Set(ctx, next.listed, c.cluster.newCopies)
	c.settings.Store(next)
	c.queue.enqueueAll()
	c.queue.askForHeartbeat()
}

// only returns one of the listed kinds, or none.
func only(wanted schema.GroupKind, listed []provider.Kind) []provider.Kind {
	return slices.DeleteFunc(slices.Clone(listed), func(kind provider.Kind) bool { return kind.GroupKind() != wanted })
}
