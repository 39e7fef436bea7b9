package syncer

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/pods"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

// The caches keep only enough to tell that a mirror differs. Each write reads the rest live.

var errMirrorTooLarge = apierrors.NewRequestEntityTooLargeError("the mirror")

func (n *mirroredNamespace) write(ctx context.Context, w pods.Write, stored *pods.Stored) (err error) {
	resource := n.home.Client.Dynamic.Resource(w.Kind.GroupVersionResource()).Namespace(w.Namespace)
	var before *unstructured.Unstructured
	switch w.Verb {
	case pods.Delete:
		return client.IgnoreNotFound(resource.Delete(ctx, w.Name, *metav1.NewPreconditionDeleteOptions(string(stored.UID))))
	case pods.Update:
		if before, err = resource.Get(ctx, w.Name, metav1.GetOptions{}); err != nil {
			return err
		}
	case pods.Create:
	}
	render := n.renderPod
	if w.Kind == provider.ReplicaSets {
		render = n.renderReplicaSet
	}
	next, want, err := render(ctx, w.Name, before)
	if err != nil {
		return err
	}
	if before != nil && pods.StoredFrom(before).Original != want.Original {
		return errCacheBehind
	}
	next.SetGroupVersionKind(w.Kind.GroupVersionKind())
	next.SetName(w.Name)
	next.SetLabels(want.Labels(next.GetLabels(), n.caches.target.UID))
	next.SetOwnerReferences([]metav1.OwnerReference{want.owner})
	if before == nil {
		next, err = resource.Create(ctx, next, metav1.CreateOptions{FieldManager: copies.FieldManager})
	} else {
		next.SetResourceVersion(before.GetResourceVersion())
		next, err = resource.Update(ctx, next, metav1.UpdateOptions{FieldManager: copies.FieldManager})
	}
	if cache := n.storedMirrors(w.Kind); err == nil && cache != nil {
		cache.Observe(next)
	}
	return err
}

func (n *mirroredNamespace) renderPod(ctx context.Context, name string, before *unstructured.Unstructured) (_ *unstructured.Unstructured, want wantedMirror, err error) {
	live, err := n.caches.cluster.client.Core.Pods(n.clusterNamespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, want, err
	}
	want, found := n.wantPod(pods.NewPod(live))
	if !found {
		return nil, want, errCacheBehind
	}
	template, err := want.maker.template(ctx)
	var stored *corev1.Pod
	if err == nil && before != nil {
		stored = &corev1.Pod{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(before.Object, stored)
	}
	if err != nil {
		return nil, want, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pods.MirrorPod(live, template, stored, want.maker.redactorFor(live, template)))
	if len(copies.Pack(content)) > pods.MostPodBytes {
		err = errMirrorTooLarge
	}
	return &unstructured.Unstructured{Object: content}, want, err
}

func (n *mirroredNamespace) renderReplicaSet(ctx context.Context, name string, written *unstructured.Unstructured) (_ *unstructured.Unstructured, want wantedMirror, err error) {
	live := &appsv1.ReplicaSet{}
	object, err := n.caches.cluster.client.Dynamic.Resource(provider.ReplicaSets.GroupVersionResource()).Namespace(n.clusterNamespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, live)
	}
	if err != nil {
		return nil, want, err
	}
	outline := pods.NewReplicaSet(live)
	if want, _ = n.wantReplicaSet(outline); want.maker == nil {
		return nil, want, errCacheBehind
	}
	if applied := n.caches.history.get(want.maker.key, outline.Revision); applied != nil {
		written = applied.Unpack()
	} else if want.maker.hasTemplateOf(outline) {
		// A watch can drop the fields that a later schema has added, and an undo would then drop them too.
		if written, err = want.maker.object(ctx); err == nil && want.maker.kind.Revised {
			written, err = want.maker.readLive(ctx, want.maker.kind, want.maker.source)
		}
	}
	if err != nil || written == nil {
		return nil, want, errors.Join(err, errCacheBehind)
	}
	return pods.MirrorReplicaSet(live, written), want, nil
}

func (n *mirroredNamespace) writeEvent(ctx context.Context, pod madePod, about corev1.ObjectReference, event *pods.Event) error {
	// The Event that names its node can arrive before the pod has one in the cache.
	live, err := n.caches.cluster.client.Core.Pods(n.clusterNamespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || live.UID != pod.UID {
		return errors.Join(err, errCacheBehind)
	}
	template, err := pod.maker.template(ctx)
	if err != nil {
		return err
	}
	scrubber := pod.maker.redactorFor(live, template)()
	if scrubber.Blind() {
		return errCacheBehind // An Event cannot be corrected.
	}
	err = n.home.Client.Create(ctx, event.Mirror(about, scrubber))
	if apierrors.IsAlreadyExists(err) || apierrors.IsForbidden(err) { // Some releases of kcp take no Event of a syncer's.
		return nil
	}
	return err
}

// dropMirrors returns the writes that delete this target's mirrors in the subject's namespace, or else any target's.
func dropMirrors(s subject, ofAny bool) (writes []mirrorWrite) {
	for _, kind := range s.settings.mirrored {
		cache := s.storedMirrors(kind)
		if cache == nil {
			continue
		}
		for _, stored := range cache.List(s.workspace, s.namespace) {
			if stored.Target == s.caches.target.UID || ofAny && stored.Target != "" {
				writes = append(writes, mirrorWrite{"delete " + kind.Resource + " in " + s.namespace, true, func(ctx context.Context) error {
					return s.home.Client.Dynamic.Resource(kind.GroupVersionResource()).Namespace(s.namespace).
						DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: workload.TargetUIDLabel + "=" + string(stored.Target)})
				}})
				break
			}
		}
	}
	return writes
}

// dropMirrorsNow is for a namespace whose copies have left. Once its records are gone, the syncer may have no access. No failure holds it up.
func dropMirrorsNow(ctx context.Context, s subject) {
	ctx, cancel := context.WithTimeout(ctx, lastDropTimeout)
	defer cancel()
	for _, w := range dropMirrors(s, false) {
		_ = w.do(ctx) // The reconciler of mirrors tries too, and logs a failure.
	}
}
