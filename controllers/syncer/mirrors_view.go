package syncer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/workers"
)

// mirrorView is one pass's reading of the namespaces that the syncer mirrors in a workspace.
type mirrorView struct {
	wanted     map[pods.Key]pods.Wanted
	stored     map[pods.Key]*pods.Stored
	namespaces map[string]*mirroredNamespace
}

// mirroredNamespace says what the mirrors of one namespace should be, and writes them.
type mirroredNamespace struct {
	*makers
	// pods are those that are wanted, and events theirs.
	pods   []madePod
	events map[types.UID][]*pods.Event
}

// storedMirrors returns the cache of a kind's mirrors, or nil unless that is current for the subject's workspace.
func (s subject) storedMirrors(kind provider.Kind) *mirror.Mirror[pods.Stored] {
	if cache, found := s.home.shard.storedMirrors.Get(kind); found && s.home.Shows(kind.GroupResource()) && cache.StateIn(s.workspace).Current {
		return cache
	}
	return nil
}

func (s subject) storedMirror(kind provider.Kind, name string) *pods.Stored {
	if cache := s.storedMirrors(kind); cache != nil {
		return cache.Get(mirror.Key{Cluster: s.workspace, Namespace: s.namespace, Name: name})
	}
	return nil
}

func (v *mirrorView) add(s subject) {
	n, scenes := &mirroredNamespace{makers: newMakers(s), events: map[types.UID][]*pods.Event{}}, s.caches.cluster.scenes
	v.namespaces[s.namespace] = n
	if v.addStored(s, provider.ReplicaSets) {
		for name, set := range scenes.replicaSets.List("", s.clusterNamespace) {
			if want, found := n.wantReplicaSet(set.outline); found {
				v.wanted[pods.Key{Kind: provider.ReplicaSets, Namespace: s.namespace, Name: name}] = want.Wanted
			}
		}
	}
	if !v.addStored(s, provider.Pods) {
		return
	}
	for _, event := range scenes.podEvents.List("", s.clusterNamespace) {
		n.events[event.Pod] = append(n.events[event.Pod], event)
	}
	for name, pod := range scenes.pods.List("", s.clusterNamespace) {
		if want, found := n.wantPod(pod.outline); found {
			v.wanted[pods.Key{Kind: provider.Pods, Namespace: s.namespace, Name: name}] = want.Wanted
			n.pods = append(n.pods, madePod{pod.outline, want.maker})
		}
	}
	if n.unsure {
		maps.DeleteFunc(v.stored, func(k pods.Key, _ *pods.Stored) bool {
			_, wanted := v.wanted[k]
			return k.Namespace == s.namespace && !wanted
		})
	}
}

// addStored reports whether the kind is mirrored. It takes other targets' mirrors too, which are left from before a move.
func (v *mirrorView) addStored(s subject, kind provider.Kind) bool {
	cache := s.storedMirrors(kind)
	if cache != nil {
		for name, stored := range cache.List(s.workspace, s.namespace) {
			v.stored[pods.Key{Kind: kind, Namespace: s.namespace, Name: name}] = stored
		}
	}
	return cache != nil
}

// wantedMirror is one together with what it is made from.
type wantedMirror struct {
	pods.Wanted
	// maker is nil for a mirror that is only to stay as it is.
	maker *maker
	owner metav1.OwnerReference
}

// ownerOf returns nil unless an object's mirror would have an owner that lasts. kcp's garbage collector would delete any other.
func (n *mirroredNamespace) ownerOf(object pods.Link) *maker {
	if found, _ := n.of(object); found != nil && !found.source.Terminating {
		return found
	}
	return nil
}

func ownerReference(kind provider.Kind, name string, uid types.UID) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: kind.GroupVersionKind().GroupVersion().String(), Kind: kind.Kind, Name: name, UID: uid, Controller: new(true)}
}

func (n *mirroredNamespace) wantReplicaSet(set pods.ReplicaSet) (want wantedMirror, found bool) {
	stored := n.storedMirror(provider.ReplicaSets, set.Name)
	mirrored := stored != nil && stored.Original == pods.MarksFor(set.UID).Original
	switch want.maker, _ = n.of(set.Link); {
	case want.maker != nil && want.maker.source.Terminating:
		return wantedMirror{}, false // From v0.30 kcp cannot take an owner off it, and would never finish a delete that orphans.
	case want.maker == nil && mirrored:
		want.Marks = stored.Marks // Nothing else has its template, and its copy's stamp may only be damaged.
		return want, true
	case want.maker == nil, want.maker.subject.kind != copies.DeploymentKind:
		return want, false
	}
	want.owner = ownerReference(want.maker.kind, want.maker.name, want.maker.source.UID)
	want.Marks = pods.MarksFor(set.UID, set.Version, string(want.owner.UID))
	return want, mirrored || want.maker.hasTemplateOf(set) || n.caches.history.get(want.maker.key, set.Revision) != nil
}

// hasTemplateOf reports whether the source, as it is now, has a ReplicaSet's template, and one that is fit to keep.
func (m *maker) hasTemplateOf(set pods.ReplicaSet) bool {
	return m.source.Revision == set.Revision && m.source.Size <= pods.MostHistoryBytes
}

func (n *mirroredNamespace) wantPod(pod pods.Pod) (want wantedMirror, found bool) {
	if want.maker = n.ownerOf(pod.Link); want.maker == nil {
		return want, false
	}
	want.owner = ownerReference(want.maker.kind, want.maker.name, want.maker.source.UID)
	if pod.Maker.Kind == health.ReplicaSetKind {
		if set := n.storedMirror(provider.ReplicaSets, pod.Maker.Name); set != nil && set.Original == pods.MarksFor(pod.Maker.UID).Original {
			want.owner = ownerReference(provider.ReplicaSets, pod.Maker.Name, set.UID)
		}
	}
	var secrets string
	if pod.HasText {
		foreign := n.foreign()
		secrets = fmt.Sprint(n.blind() || foreign.failed, foreign.digest)
	}
	want.Wanted = pods.Wanted{Marks: pods.MarksFor(pod.UID, pod.State, string(want.owner.UID), secrets), Failing: pod.IsFailing(n.events[pod.UID])}
	return want, true
}

func (v *mirrorView) writes() (writes []mirrorWrite) {
	for _, w := range pods.Plan(v.wanted, v.stored) {
		n, stored := v.namespaces[w.Namespace], v.stored[w.Key]
		writes = append(writes, mirrorWrite{string(w.Verb) + " " + w.String(), w.Urgent, func(ctx context.Context) error { return n.write(ctx, w, stored) }})
	}
	return writes
}

// eventWrites returns those of the Events that are due. It keeps sent up to date.
func (v *mirrorView) eventWrites(sent map[string]time.Time, now time.Time) (writes []mirrorWrite, recheck time.Duration) {
	for _, name := range slices.Sorted(maps.Keys(v.namespaces)) {
		n := v.namespaces[name]
		slices.SortFunc(n.pods, func(a, b madePod) int { return cmp.Compare(a.Name, b.Name) })
		for _, pod := range n.pods {
			k := pods.Key{Kind: provider.Pods, Namespace: name, Name: pod.Name}
			stored := v.stored[k]
			if stored == nil || stored.Original != v.wanted[k].Original {
				continue
			}
			events, due := pods.EventsToMirror(pod.Pod, pods.Template{Containers: pod.maker.copy.Containers}, n.events[pod.UID], now)
			recheck = workers.Sooner(recheck, due)
			about := corev1.ObjectReference{APIVersion: provider.Pods.Version, Kind: provider.Pods.Kind, Namespace: name, Name: pod.Name, UID: stored.UID}
			for _, event := range events {
				if id := event.Name(stored.UID); !sent[id].IsZero() {
					sent[id] = now
				} else {
					writes = append(writes, mirrorWrite{"create Event " + name + "/" + id, v.wanted[k].Failing && event.IsWarning(), func(ctx context.Context) error {
						err := n.writeEvent(ctx, pod, about, event)
						if err == nil {
							sent[id] = now
						}
						return err
					}})
				}
			}
		}
	}
	return writes, recheck
}
