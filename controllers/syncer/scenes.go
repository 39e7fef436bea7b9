package syncer

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/roster"
)

// scenes caches what tells why a copy does not run, and wakes the copies and the mirrors that a change is about.
type scenes struct {
	inventory   *inventory
	pods        *mirror.Mirror[scenePod]
	replicaSets *mirror.Mirror[sceneReplicaSet]
	runs        *mirror.Mirror[sceneRun]
	// Why a claim waits is told in Events that are no warnings.
	warnings, claimEvents *mirror.Mirror[health.Event]
	// podEvents is only for mirrors.
	podEvents *mirror.Mirror[pods.Event]
}

// sceneObject is what is kept of one: a part for diagnoses, and an outline for mirrors and requests.
type sceneObject[H, O any] struct {
	health  H
	outline O
}

type (
	scenePod        = sceneObject[health.Pod, pods.Pod]
	sceneReplicaSet = sceneObject[health.ReplicaSet, pods.ReplicaSet]
	sceneRun        = sceneObject[health.Run, pods.Link]
)

func newScenes(i *inventory) *scenes {
	s, c := &scenes{inventory: i}, i.client
	s.pods = newSceneMirror(s, "pods", mirror.FromResource(c.Core.Pods("")),
		func(pod *corev1.Pod) *scenePod { return &scenePod{*health.NewPod(pod), pods.NewPod(pod)} },
		wakeFor[health.Pod, pods.Pod](s, func(pod *health.Pod) health.Reference { return pod.Owner }))
	wakeForSet := wakeFor[health.ReplicaSet, pods.ReplicaSet](s, func(set *health.ReplicaSet) health.Reference { return set.Owner })
	s.replicaSets = newSceneMirror(s, "replicasets", mirror.FromResource(c.Metadata.Resource(provider.ReplicaSets.GroupVersionResource())),
		func(set *metav1.PartialObjectMetadata) *sceneReplicaSet {
			return &sceneReplicaSet{*health.NewReplicaSet(set), pods.NewReplicaSet(set)}
		},
		func(namespace string, before, after *sceneReplicaSet) {
			// The history is read straight after a rollout, and the next edit would take the template away.
			if wakeForSet(namespace, before, after); after != nil && (before == nil || before.outline.Rollout != after.outline.Rollout || before.outline.Revision != after.outline.Revision) {
				s.wakeMirrors(namespace, 0)
			}
		})
	s.runs = newSceneMirror(s, "jobs", mirror.FromResource(c.Dynamic.Resource(batchv1.SchemeGroupVersion.WithResource("jobs"))),
		func(job *unstructured.Unstructured) *sceneRun {
			if run := health.NewRun(job); run != nil {
				return &sceneRun{*run, pods.LinkOf(copies.JobKind, job)}
			}
			return nil
		},
		wakeFor[health.Run, pods.Link](s, func(run *health.Run) health.Reference { return run.Owner }))

	events := mirror.FromResource(c.Core.Events(""))
	wakeForEvent := func(namespace string, before, after *health.Event) { s.wake(namespace, cmp.Or(after, before).About) }
	s.warnings = newSceneMirror(s, "events (warnings)", events.Where("type="+corev1.EventTypeWarning), health.NewEvent, wakeForEvent)
	s.claimEvents = newSceneMirror(s, "events (claims)", events.Where("involvedObject.kind="+copies.ClaimKind.Kind), health.NewEvent, wakeForEvent)
	s.podEvents = newSceneMirror(s, "events (pods)", events.Where("involvedObject.kind="+health.PodKind.Kind), pods.NewEvent,
		func(namespace string, _, _ *pods.Event) { s.wakeMirrors(namespace, mirrorDelay) })
	return s
}

func newSceneMirror[O client.Object, T any](s *scenes, name string, source mirror.Source, keep func(O) *T, changed func(namespace string, before, after *T)) *mirror.Mirror[T] {
	return mirror.New(mirror.Config[T]{
		Name: name, Source: source.After(func() bool { return s.inventory.namespaces.State().Listed }), RelistEvery: s.inventory.relistEvery, OnState: s.wakeAll,
		Convert: func(object client.Object) *T {
			if !s.inventory.seemsOurs(object) {
				return nil
			}
			return keep(object.(O))
		},
		OnChange: func(k mirror.Key, before, after *T) {
			if !reflect.DeepEqual(before, after) {
				changed(k.Namespace, before, after)
			}
		},
	})
}

// wakeFor returns what to do about a change of an object. Its owners wake only for the part that is theirs.
func wakeFor[H, O any](s *scenes, owner func(*H) health.Reference) func(namespace string, before, after *sceneObject[H, O]) {
	return func(namespace string, before, after *sceneObject[H, O]) {
		if before == nil || after == nil || !reflect.DeepEqual(before.health, after.health) {
			s.wake(namespace, owner(&cmp.Or(after, before).health))
		}
		s.wakeMirrors(namespace, mirrorDelay)
	}
}

func (s *scenes) Run(ctx context.Context) {
	roster.RunAll(ctx, s.pods, s.replicaSets, s.runs, s.warnings, s.claimEvents, s.podEvents)
}

func (s *scenes) wakeMirrors(namespace string, delay time.Duration) {
	if copied := s.inventory.namespace(namespace); copied != nil {
		s.inventory.queue.wakeMirrors(copied.Stamp.Workspace, delay)
	}
}

// wake enqueues the copies that an object is, belongs to, or is a claim of.
func (s *scenes) wake(namespace string, object health.Reference) {
	s.wakeOwners(namespace, object)
	if object.Kind != copies.ClaimKind {
		return
	}
	for _, pod := range s.pods.List("", namespace) {
		if slices.Contains(pod.health.Claims, object.Name) {
			s.wakeOwners(namespace, pod.health.Owner)
		}
	}
}

func (s *scenes) wakeOwners(namespace string, object health.Reference) {
	for range longestChain {
		k := mirror.Key{Namespace: namespace, Name: object.Name}
		if cache := s.copiesOf(object.Kind); cache != nil {
			if copied := cache.Get(k); copied != nil {
				s.inventory.queue.enqueue(objectKey(copied.Stamp.Origin, object.Kind, object.Name))
			}
		}
		switch object.Kind {
		case health.PodKind:
			object = cmp.Or(s.pods.Get(k), &scenePod{}).health.Owner
		case health.ReplicaSetKind:
			object = cmp.Or(s.replicaSets.Get(k), &sceneReplicaSet{}).health.Owner
		case copies.JobKind:
			object = cmp.Or(s.runs.Get(k), &sceneRun{}).health.Owner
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
	for namespace := range s.inventory.namespaces.List("", "") {
		s.wakeMirrors(namespace, mirrorDelay)
	}
	for kind, cache := range s.inventory.copies.All() {
		for k, copied := range cache.All() {
			if copied.Assessment != nil && copied.Assessment.NeedsScene() {
				s.inventory.queue.enqueue(objectKey(copied.Stamp.Origin, kind.GroupKind(), k.Name))
			}
		}
	}
}

// state is that of all that a diagnosis reads.
func (s *scenes) state() mirror.State {
	return worstOf(s.pods, s.replicaSets, s.runs, s.warnings, s.claimEvents, s.inventory.volumeClaims)
}

// podsState is that of the pods, and of what leads from them to a copy.
func (s *scenes) podsState() mirror.State { return worstOf(s.pods, s.replicaSets, s.runs) }

// worstOf returns the state of the watch which has been behind for longest, if one is. It is Listed only if all are.
func worstOf(watches ...mirror.Any) mirror.State {
	worst, listed := mirror.State{Current: true}, true
	for _, m := range watches {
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
		Pods: healthParts(s.pods, namespace), ReplicaSets: healthParts(s.replicaSets, namespace), Runs: healthParts(s.runs, namespace),
		Events: s.warnings.List("", namespace), Claims: map[string]health.Claim{},
	}
	maps.Copy(scene.Events, s.claimEvents.List("", namespace))
	for name, claim := range s.inventory.volumeClaims.List("", namespace) {
		scene.Claims[name] = claim.Health
	}
	return scene
}

func healthParts[H, O any](cache *mirror.Mirror[sceneObject[H, O]], namespace string) map[string]*H {
	objects := cache.List("", namespace)
	parts := make(map[string]*H, len(objects))
	for name, object := range objects {
		parts[name] = &object.health
	}
	return parts
}
