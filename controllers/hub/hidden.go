package hub

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/mirror"
)

// The hub sees namespaces and bindings through claims, and kcp hides those while it
// relabels them. It never hides records or the imported kinds, which give it away.

// hasHiddenNamespace reports whether the mirror may lack a namespace that exists.
// Its objects would not be counted, and its volumes would hold no move.
func (p *pass) hasHiddenNamespace(ctx context.Context) bool {
	// A tenant that refuses the claim on namespaces has been told so, and must be able to leave.
	if p.deleted || p.obstacle != nil && p.obstacle.Lasting {
		return false
	}
	missing := p.shard.missingNamespaces(p.name)
	p.deletedNamespaces = slices.DeleteFunc(p.deletedNamespaces, func(name string) bool { return !slices.Contains(missing, name) })
	for _, name := range missing {
		if slices.Contains(p.deletedNamespaces, name) {
			continue
		}
		deleted, err := p.shard.client.NamespaceIsDeleted(ctx, name)
		if err != nil {
			log.FromContext(ctx).Info("Cannot tell whether a namespace is hidden", "error", err.Error())
		}
		if !deleted {
			p.again(2 * time.Second) // No watch tells of a hidden namespace's deletion.
			return true
		}
		p.deletedNamespaces = append(p.deletedNamespaces, name)
	}
	return false
}

// missingNamespaces returns, in order, the namespaces that have objects or volumes and are not in the mirror.
func (s *shard) missingNamespaces(workspace logicalcluster.Name) []string {
	missing := map[string]bool{}
	check := func(names ...string) {
		for _, name := range names {
			if s.namespaces.Get(mirror.Key{Cluster: workspace, Name: name}) == nil {
				missing[name] = true
			}
		}
	}
	for _, objects := range s.objects.All() {
		check(objects.Namespaces(workspace)...)
	}
	for _, record := range s.namespaceRecords.List(workspace, "") {
		if record.Status.Volumes > 0 {
			check(record.Object.Name)
		}
	}
	return slices.Sorted(maps.Keys(missing))
}

func (s *shard) hasImportedObjects(workspace logicalcluster.Name) bool {
	for kind, objects := range s.objects.All() {
		if kind.client == s.workloads && len(objects.Namespaces(workspace)) > 0 {
			return true
		}
	}
	return false
}
