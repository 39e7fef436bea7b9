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
	"github.com/landfall-project/landfall/internal/digest"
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

	// kinds holds every kind that a workspace can have, and listed those that the target syncs.
	kinds  []provider.Kind
	listed []provider.Kind
	claims map[schema.GroupResource]kcp.Claim
	urls   []string
}

func newSettings(spec *workload.SyncTargetSpec, export *kcp.Export) (*settings, error) {
	imported, err := provider.ImportedKinds(export.Annotations)
	if err != nil {
		return nil, err
	}
	policy, err := json.Marshal(workload.NamespacePolicy{Labels: spec.Namespaces.Labels, Objects: spec.Namespaces.Objects})
	if err != nil {
		return nil, err
	}
	s := &settings{
		paused:       spec.Paused,
		resources:    spec.Resources,
		policy:       spec.Namespaces,
		policyDigest: digest.Of(13, string(policy)),
		kinds:        append(provider.NativeKinds(), imported...),
		claims:       map[schema.GroupResource]kcp.Claim{},
		urls:         export.URLs,
	}
	for _, kind := range s.kinds {
		if slices.Contains(spec.Resources, workload.GroupResource(kind.GroupResource())) {
			s.listed = append(s.listed, kind)
		}
	}
	for _, claim := range export.Claims {
		s.claims[claim.GroupResource] = claim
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

// watchSettings sets up the watches of the SyncTarget and its export. While the
// result runs, mirrors start and stop as kinds and shards come and go.
func (s *syncer) watchSettings(ctx context.Context, stop context.CancelCauseFunc) roster.Func {
	var (
		mu     sync.Mutex
		spec   *workload.SyncTargetSpec
		export *kcp.Export
	)
	update := func(change func()) {
		mu.Lock()
		defer mu.Unlock()
		if change(); spec == nil || export == nil {
			return
		}
		next, err := newSettings(spec, export)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot read the target's settings; run landfall join again")
		} else if !reflect.DeepEqual(next, s.settings.Load()) {
			s.adopt(ctx, next)
		}
	}
	s.targets = mirror.New(mirror.Config[workload.SyncTarget]{
		Name:    "synctargets/" + s.target.Name,
		Source:  mirror.FromClient(s.provider, &workload.SyncTargetList{}, "").Named(s.target.Name),
		Convert: func(object client.Object) *workload.SyncTarget { return object.(*workload.SyncTarget) },
		OnChange: func(_ mirror.Key, before, after *workload.SyncTarget) {
			switch {
			case after == nil || after.UID != s.target.UID:
				stop(errTargetGone)
			case before == nil || !reflect.DeepEqual(before.Spec, after.Spec):
				update(func() { spec = &after.Spec })
			}
		},
	})
	s.export = shards.NewFollower(s.provider, []string{s.access}, func(_ context.Context, topology shards.Topology) {
		update(func() { export = new(topology.Exports[s.access]) })
	})
	return func(ctx context.Context) {
		roster.RunAll(ctx, s.targets, s.export)
		s.adopt(ctx, &settings{})
	}
}

func (s *syncer) adopt(ctx context.Context, next *settings) {
	clients := map[string]*kcp.Client{}
	var urls []string
	for _, url := range next.urls {
		c, err := s.provider.VirtualWorkspace(url)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot use a shard")
			continue
		}
		clients[url], urls = c, append(urls, url)
	}
	for _, stopped := range s.shards.Set(ctx, urls, func(url string) *shard { return s.newShard(url, clients[url]) }) {
		stopped.sources.Stop()
	}
	for _, shard := range s.shards.All() {
		shard.sources.Set(shard.scope(ctx), next.kinds, func(kind provider.Kind) *mirror.Mirror[source] { return s.newSources(shard, kind) })
	}
	s.cluster.copies.Set(ctx, next.listed, s.newCopies)
	s.settings.Store(next)
	s.lookAgain()
	s.askForHeartbeat()
}
