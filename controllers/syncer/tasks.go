package syncer

import (
	"context"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/kcp"
)

// task names a workspace, a namespace or an object. The zero task is all workspaces.
type task struct {
	workspace logicalcluster.Name
	namespace string
	kind      schema.GroupKind
	name      string
}

func workspaceTask(workspace logicalcluster.Name) task { return task{workspace: workspace} }

func namespaceTask(workspace logicalcluster.Name, name string) task {
	return task{workspace, name, copies.NamespaceKind, name}
}

func taskFor(workspace logicalcluster.Name, object workload.ObjectReference) task {
	if object.Namespace == "" {
		return namespaceTask(workspace, object.Name)
	}
	return task{workspace, object.Namespace, schema.GroupKind{Group: object.Group, Kind: object.Kind}, object.Name}
}

func (t task) origin() copies.Origin {
	return copies.Origin{Workspace: t.workspace, Namespace: t.namespace}
}

func (t task) reference(uid types.UID) workload.ObjectReference {
	reference := workload.ObjectReference{Group: t.kind.Group, Kind: t.kind.Kind, Name: t.name, UID: uid}
	if t.kind != copies.NamespaceKind {
		reference.Namespace = t.namespace
	}
	return reference
}

func (t task) flow() fairqueue.Flow {
	return fairqueue.Flow{Tenant: "/" + t.workspace.String(), Kind: "/" + t.kind.Kind}
}

// String is for logs.
func (t task) String() string {
	if t.namespace == "" {
		return t.workspace.String()
	}
	return t.workspace.String() + " " + t.reference("").String()
}

// wake queues a task because something has changed, ahead of all retries.
func (s *syncer) wake(t task) { s.queue.AddUrgent(t) }

// lookAgain wakes every object. One that is in order costs no request.
func (s *syncer) lookAgain() {
	s.epoch.Add(1)
	s.wake(task{})
}

func (s *syncer) reconcile(ctx context.Context, t task) (time.Duration, error) {
	settings := s.settings.Load()
	switch {
	case settings == nil:
		return 0, nil // Adopting the first settings wakes everything.
	case t == task{}:
		s.wakeWorkspaces()
		return 0, nil
	case t.namespace == "":
		return s.reconcileWorkspace(ctx, t.workspace, settings)
	}

	p := s.newPass(t, settings)
	work := p.reconcileObject
	if t.kind == copies.NamespaceKind {
		work = p.reconcileNamespace
	}
	err := work(kcp.In(ctx, t.workspace))
	p.end(err)
	p.outages.notePass(t, p.record != nil, err)
	return p.next, err
}
