package syncer

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/roster"
)

// scenes caches what tells why a copy does not run, and wakes the copies that a change is about.
type scenes struct {
	inventory   *inventory
	pods        *mirror.Mirror[health.Pod]
	replicaSets *mirror.Mirror[health.ReplicaSet]
	runs        *mirror.Mirror[health.Run]
	// Why a claim waits is told in Events that are no warnings.
	warnings, claimEvents *mirror.Mirror[health.Event]
}

func newScenes(i *inventory) *scenes {
	s, c := &scenes{inventory: i}, i.client
	s.pods = newSceneMirror(s, "pods", mirror.FromResource(c.Core.Pods("")), health.NewPod, func(pod *health.Pod) health.Reference { return pod.Owner })
	s.replicaSets = newSceneMirror(s, "replicasets", mirror.FromResource(c.Metadata.Resource(appsv1.SchemeGroupVersion.WithResource("replicasets"))),
		func(set *metav1.PartialObjectMetadata) *health.ReplicaSet { return health.NewReplicaSet(set) },
		func(set *health.ReplicaSet) health.Reference { return set.Owner })
	s.runs = newSceneMirror[*unstructured.Unstructured](s, "jobs", mirror.FromResource(c.Dynamic.Resource(batchv1.SchemeGroupVersion.WithResource("jobs"))),
		health.NewRun, func(run *health.Run) health.Reference { return run.Owner })
	events, subject := mirror.FromResource(c.Core.Events("")), func(event *health.Event) health.Reference { return event.About }
	s.warnings = newSceneMirror(s, "events (warnings)", events.Where("type="+corev1.EventTypeWarning), health.NewEvent, subject)
	s.claimEvents = newSceneMirror(s, "events (claims)", events.Where("involvedObject.kind="+copies.ClaimKind.Kind), health.NewEvent, subject)
	return s
}

func newSceneMirror[O client.Object, T any](s *scenes, name string, source mirror.Source, keep func(O) *T, about func(*T) health.Reference) *mirror.Mirror[T] {
	return mirror.New(mirror.Config[T]{
		Name: name, Source: source, RelistEvery: s.inventory.relistEvery, OnState: s.wakeAll,
		Convert: func(object client.Object) *T {
			if !mayBeOurs(object) {
				return nil
			}
			return keep(object.(O))
		},
		OnChange: func(k mirror.Key, before, after *T) {
			if !reflect.DeepEqual(before, after) {
				s.wake(k.Namespace, about(cmp.Or(after, before)))
			}
		},
	})
}

func (s *scenes) Run(ctx context.Context) {
	roster.RunAll(ctx, s.pods, s.replicaSets, s.runs, s.warnings, s.claimEvents)
}

// wake enqueues the copies that an object is, belongs to, or is a claim of.
func (s *scenes) wake(namespace string, object health.Reference) {
	s.wakeOwners(namespace, object)
	if object.Kind != copies.ClaimKind {
		return
	}
	for _, pod := range s.pods.List("", namespace) {
		if slices.Contains(pod.Claims, object.Name) {
			s.wakeOwners(namespace, pod.Owner)
		}
	}
}

func (s *scenes) wakeOwners(namespace string, object health.Reference) {
	const longestChain = 3 // A pod, its ReplicaSet or Job, and that one's owner.
	for range longestChain {
		k := mirror.Key{Namespace: namespace, Name: object.Name}
		if cache := s.copiesOf(object.Kind); cache != nil {
			if copied := cache.Get(k); copied != nil {
				s.inventory.queue.enqueue(objectKey(copied.Stamp.Origin, object.Kind, object.Name))
			}
		}
		switch object.Kind {
		case health.PodKind:
			object = cmp.Or(s.pods.Get(k), &health.Pod{}).Owner
		case health.ReplicaSetKind:
			object = cmp.Or(s.replicaSets.Get(k), &health.ReplicaSet{}).Owner
		case copies.JobKind:
			object = cmp.Or(s.runs.Get(k), &health.Run{}).Owner
		default:
			return
		}
	}
}

// copiesOf returns nil if the target does not sync the kind.
func (s *scenes) copiesOf(groupKind schema.GroupKind) *mirror.Mirror[decide.Copy] {
	for kind, cache := range s.inventory.copies.All() {
		if kind.GroupKind() == groupKind {
			return cache
		}
	}
	return nil
}

// claimChanged also wakes the namespace's StatefulSets, whose records list their claims.
func (s *scenes) claimChanged(k mirror.Key) {
	s.wake(k.Namespace, health.Reference{Kind: copies.ClaimKind, Name: k.Name})
	if cache := s.copiesOf(copies.StatefulSetKind); cache != nil {
		for name := range cache.List("", k.Namespace) {
			s.wake(k.Namespace, health.Reference{Kind: copies.StatefulSetKind, Name: name})
		}
	}
}

func (s *scenes) wakeAll() {
	for kind, cache := range s.inventory.copies.All() {
		for k, copied := range cache.All() {
			if copied.Assessment != nil && copied.Assessment.NeedsScene() {
				s.inventory.queue.enqueue(objectKey(copied.Stamp.Origin, kind.GroupKind(), k.Name))
			}
		}
	}
}

// state is that of the watch which has been behind for longest, if one is. It is Listed only if all are.
func (s *scenes) state() mirror.State {
	worst, listed := mirror.State{Current: true}, true
	for _, m := range []mirror.Any{s.pods, s.replicaSets, s.runs, s.warnings, s.claimEvents, s.inventory.volumeClaims} {
		state := m.State()
		if listed = listed && state.Listed; !state.Current && (worst.Current || state.Since.Before(worst.Since)) {
			worst = state
		}
	}
	worst.Listed = listed
	return worst
}

// read returns one namespace as last known.
func (s *scenes) read(namespace string) health.Scene {
	scene := health.Scene{
		Pods: s.pods.List("", namespace), ReplicaSets: s.replicaSets.List("", namespace), Runs: s.runs.List("", namespace),
		Events: s.warnings.List("", namespace), Claims: map[string]health.Claim{},
	}
	maps.Copy(scene.Events, s.claimEvents.List("", namespace))
	for name, claim := range s.inventory.volumeClaims.List("", namespace) {
		scene.Claims[name] = claim.Health
	}
	return scene
}
