package syncer

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

// departureKept is the least time that a departure is kept, so that it also
// covers a namespace whose creation was under way when it came.
const departureKept = 3 * time.Second

// departure is the hub's word that a workspace has left the target.
type departure struct {
	provider.Departure
	version string
	seen    time.Time
}

func departureFrom(object client.Object) *departure {
	word, ok := provider.DepartureFrom(object.(*corev1.ConfigMap))
	if !ok {
		return nil
	}
	return &departure{word, object.GetResourceVersion(), time.Now()}
}

func (s *syncer) departureOf(workspace logicalcluster.Name) *departure {
	return s.departures.Get(mirror.Key{Namespace: s.access, Name: provider.DepartureName(workspace)})
}

// wakeWorkspaces wakes every workspace that the syncer knows of, from kcp or from the cluster.
func (s *syncer) wakeWorkspaces() {
	for _, shard := range s.shards.All() {
		for key := range shard.bindings.All() {
			s.wake(workspaceTask(key.Cluster))
		}
	}
	for _, word := range s.departures.All() {
		s.wake(workspaceTask(word.Workspace))
	}
	for _, workspace := range s.standings.workspaces() {
		s.wake(workspaceTask(workspace))
	}
}

func (s *syncer) reconcileWorkspace(ctx context.Context, workspace logicalcluster.Name, settings *settings) (time.Duration, error) {
	for _, namespace := range s.standings.namespaces(workspace) {
		s.wake(namespaceTask(workspace, namespace))
	}
	if v := s.viewOf(workspace, settings); v != nil {
		for name := range v.namespaces.List(workspace, "") {
			s.wake(namespaceTask(workspace, name))
		}
		for _, record := range v.namespaceRecords.List(workspace, "") {
			s.wake(namespaceTask(workspace, record.Object.Name))
		}
	}

	word := s.departureOf(workspace)
	if word == nil {
		return 0, nil
	}
	if time.Since(word.seen) < departureKept || !s.hasActedOn(word) {
		return time.Second, nil
	}
	if stands, err := s.stillPlaced(ctx, workspace, settings); !stands {
		return time.Second, err
	}
	stored := word.ConfigMap(s.access)
	if err := s.provider.Delete(ctx, stored, client.Preconditions{ResourceVersion: &word.version}); client.IgnoreNotFound(err) != nil {
		return 0, fmt.Errorf("deleting the departure of %s: %w", workspace, err)
	}
	return 0, nil
}

// hasActedOn reports whether nothing is left that a departure is the ground to delete.
func (s *syncer) hasActedOn(word *departure) bool {
	if !s.cluster.namespaces.State().Current {
		return false
	}
	for _, namespace := range s.namespacesOf(word.Workspace) {
		standing := s.standings.get(copies.Origin{Workspace: word.Workspace, Namespace: namespace})
		if word.WorkspaceDeleted || standing.phase != placed && !standing.retained {
			return false
		}
	}
	return true
}

// stillPlaced reads live that the namespaces which seem placed still are. After a
// partition the word can arrive before the news that it stands for.
func (s *syncer) stillPlaced(ctx context.Context, workspace logicalcluster.Name, settings *settings) (bool, error) {
	for _, namespace := range s.namespacesOf(workspace) {
		t := namespaceTask(workspace, namespace)
		if s.standings.get(t.origin()).phase != placed {
			continue
		}
		p := &pass{syncer: s, task: t, view: s.viewOf(workspace, settings)}
		if p.view == nil {
			return false, nil
		}
		if ground, err := p.groundInWorkspace(kcp.In(ctx, workspace)); ground != placed {
			return false, err
		}
	}
	return true, nil
}

// namespacesOf returns the namespaces of a workspace whose copies are on the cluster and not terminating.
func (s *syncer) namespacesOf(workspace logicalcluster.Name) []string {
	var names []string
	for _, namespace := range s.cluster.namespaces.List("", "") {
		if namespace.stamp.Workspace == workspace && !namespace.deleting {
			names = append(names, namespace.stamp.Namespace)
		}
	}
	return names
}
