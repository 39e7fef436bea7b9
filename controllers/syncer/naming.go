package syncer

import (
	"context"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/naming"
)

// The caches of a cluster go by its names, and an original name can pass from one workspace to another.
// So a namespace goes by its own name only while its copy is known to have that name. Otherwise
// it goes by its hashed name, under which nothing is ever another's.

// clusterNamespace returns the name under which to look for a namespace's copies.
func (c *caches) clusterNamespace(origin copies.Origin) string {
	hashed, holder := c.cluster.client.Owner.Namespace(origin), c.cluster.namespace(origin.Namespace)
	holds := holder != nil && holder.Stamp.Origin == origin || holder == nil && c.namespaces.get(namespaceKey(origin)).unmarked
	if holds && c.cluster.namespace(hashed) == nil {
		return origin.Namespace
	}
	return hashed
}

func (s subject) place() copies.Place {
	return copies.Place{Origin: s.origin(), Name: s.clusterNamespace}
}

// findUnmarked gives a namespace its own name if its copy has that name, and has lost the marks by which the cache would have it.
func findUnmarked(ctx context.Context, s subject) (_ subject, found bool, err error) {
	inventory := s.caches.cluster
	hashed := inventory.client.Owner.Namespace(s.origin())
	if inventory.namespace(s.namespace) != nil {
		return s, false, nil
	}
	s.clusterNamespace = hashed
	proof := s.proof()
	if !inventory.namespaces.State().Current || proof.UID == "" || naming.IsSystem(s.namespace) || inventory.namespace(hashed) != nil {
		return s, false, nil
	}
	outcome, err := inventory.client.Namespace(copies.Place{Origin: s.origin(), Name: s.namespace}, proof).Find(ctx)
	if err != nil {
		return s, false, fmt.Errorf("looking for the namespace on the cluster: %w", err)
	}
	if found = outcome.Found.Copy != nil; found {
		s.clusterNamespace = s.namespace
		inventory.originalNames.Store(s.namespace, struct{}{})
	}
	return s, found, nil
}

// proof is for the copy of a subject that is a namespace.
func (s subject) proof() (proof cluster.Proof) {
	if s.home != nil {
		if record := s.records().Get(s.ofRecord(s.caches.target)); record != nil {
			proof.UID = record.Status.OriginalNameUID
		}
	}
	return proof
}

// named returns a namespace with the name of the copy that a decision has, or is about to make.
func (s subject) named(d decide.Decision) subject {
	if d.Copy != nil && d.Copy.OriginalName ||
		d.Copy == nil && d.Action == decide.Apply && decide.TakesOriginalName(s.settings.policy, s.namespace, d.Previous()) {
		s.clusterNamespace = s.namespace
	}
	return s
}

func (i *inventory) namespace(name string) *decide.Copy {
	return i.namespaces.Get(mirror.Key{Name: name})
}

// isWanted reports whether another workspace has a namespace of this name, in either form. Its pods would call whoever took the name.
func (i *inventory) isWanted(origin copies.Origin) bool {
	for _, other := range i.namespaces.List("", "") {
		if other.Stamp.Namespace == origin.Namespace && other.Stamp.Workspace != origin.Workspace {
			return true
		}
	}
	return false
}

// isAnothers reports whether a namespace of the cluster is the copy of another workspace's.
func (i *inventory) isAnothers(workspace logicalcluster.Name, name string) bool {
	holder := i.namespace(name)
	return holder != nil && holder.Stamp.Workspace != workspace
}

// mayBeOurs reports whether an object is in a namespace that a syncer could have made.
func mayBeOurs(object metav1.Object) bool {
	return naming.IsHashed(object.GetNamespace()) || !naming.IsSystem(object.GetNamespace())
}

// seemsOurs is a narrower mayBeOurs, for kinds of which a cluster can have very many. It needs the namespaces listed.
func (i *inventory) seemsOurs(object metav1.Object) bool {
	_, isOriginal := i.originalNames.Load(object.GetNamespace())
	return isOriginal || naming.IsHashed(object.GetNamespace())
}
