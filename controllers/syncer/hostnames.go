package syncer

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/hostnames"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/naming"
)

// checkHostnames puts in the decision which names in its source will not resolve. In doubt no record
// is written, since that would pass for one without a warning.
func checkHostnames(ctx context.Context, s subject, in decide.ObjectInput, d decide.Decision) (decide.Decision, error) {
	view := &hostnameView{subject: s}
	if !d.Source.Mentions.MayName(func(namespace string) bool { return view.Fate(namespace) != hostnames.Unchanged }) {
		return d, nil
	}
	if view.services = s.sources(copies.ServiceKind); view.services != nil && view.services.StateIn(s.workspace).Loading() {
		d.Record = ""
		return d, nil // Its first list enqueues everything.
	}
	source, err := s.withContent(ctx, in.Kind, d.Source)
	if source == nil {
		d.Record = ""
		return d.Requeue(askKCPAgain), err
	}
	d.NameWarnings = hostnames.Warnings(source.Content.Unpack(), view)
	return d, nil
}

// hostnameView is a subject's workspace, for one search.
type hostnameView struct {
	subject
	// services is nil if the workspace has no such kind.
	services *mirror.Mirror[decide.Source]
	fates    map[string]hostnames.Fate
}

func (v *hostnameView) HasService(namespace, name string) bool {
	proposed, _ := v.proposal.namespace(namespace)
	return slices.Contains(proposed.Services, name) ||
		v.services != nil && v.services.Get(mirror.Key{Cluster: v.workspace, Namespace: namespace, Name: name}) != nil
}

func (v *hostnameView) Fate(namespace string) hostnames.Fate {
	_, isProposed := v.proposal.namespace(namespace)
	if exists, _ := v.home.namespace(namespace).Get(); exists == nil && !isProposed {
		return hostnames.Unchanged
	}
	if v.fates == nil {
		v.fates = map[string]hostnames.Fate{}
	}
	if _, known := v.fates[namespace]; !known {
		v.fates[namespace] = v.fateOf(copies.Origin{Workspace: v.workspace, Namespace: namespace})
	}
	return v.fates[namespace]
}

func (v *hostnameView) fateOf(origin copies.Origin) hostnames.Fate {
	name, state := v.caches.clusterNamespace(origin), v.caches.namespaces.get(namespaceKey(origin))
	switch proposed, isProposed := v.proposal.namespace(origin.Namespace); {
	case isProposed && !v.wouldPlace(proposed),
		!isProposed && state.Phase != decide.Placed && !v.home.shard.places(v.home.routes(), v.caches.target.UID, origin):
		return hostnames.Elsewhere
	case state.Reason == workload.ReasonConflict && origin != v.origin():
		return hostnames.Taken
	case name == origin.Namespace, v.caches.cluster.namespace(name) == nil && naming.IsKept(v.settings.policy, origin.Namespace):
		return hostnames.Unchanged
	case naming.IsReserved(v.settings.policy, origin.Namespace):
		return hostnames.Reserved
	}
	return hostnames.Hashed
}

// mentionsKind makes a key stand for the objects that name a namespace. No API group has a space.
var mentionsKind = schema.GroupKind{Group: "objects that name", Kind: "Namespace"}

// enqueueMentions is for a change in whether the names of a namespace's Services resolve.
func (q *queue) enqueueMentions(origin copies.Origin) {
	q.enqueue(objectKey(origin, mentionsKind, origin.Namespace))
}

// wakeMentions enqueues the objects that may name a namespace.
func (c *caches) wakeMentions(origin copies.Origin) {
	isIt := func(namespace string) bool { return namespace == origin.Namespace }
	for _, shard := range c.shards.All() {
		for kind, sources := range shard.sources.All() {
			for _, namespace := range sources.Namespaces(origin.Workspace) {
				home := copies.Origin{Workspace: origin.Workspace, Namespace: namespace}
				for name, source := range sources.List(origin.Workspace, namespace) {
					if source.Mentions.MayName(isIt) {
						c.queue.enqueue(objectKey(home, kind.GroupKind(), name))
					}
				}
			}
		}
	}
}
