package syncer

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/fairqueue"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

// key names a workspace, a namespace or an object. The zero key is all workspaces.
type key struct {
	workspace logicalcluster.Name
	namespace string
	kind      schema.GroupKind
	name      string
}

func namespaceKey(origin copies.Origin) key {
	return objectKey(origin, copies.NamespaceKind, origin.Namespace)
}

func objectKey(origin copies.Origin, kind schema.GroupKind, name string) key {
	return key{origin.Workspace, origin.Namespace, kind, name}
}

// keyOf returns the key of what a record is about.
func keyOf(workspace logicalcluster.Name, object workload.ObjectReference) key {
	if object.Namespace == "" {
		return key{workspace, object.Name, copies.NamespaceKind, object.Name}
	}
	return key{workspace, object.Namespace, schema.GroupKind{Group: object.Group, Kind: object.Kind}, object.Name}
}

func (k key) origin() copies.Origin {
	return copies.Origin{Workspace: k.workspace, Namespace: k.namespace}
}

func (k key) reference(uid types.UID) workload.ObjectReference {
	reference := workload.ObjectReference{Group: k.kind.Group, Kind: k.kind.Kind, Name: k.name, UID: uid}
	if k.kind != copies.NamespaceKind {
		reference.Namespace = k.namespace
	}
	return reference
}

func (k key) ofRecord(target workload.TargetReference) mirror.Key {
	object := k.reference("")
	return mirror.Key{Cluster: k.workspace, Namespace: object.Namespace, Name: report.RecordName(object, target)}
}

// Workspace makes a key a paths.InWorkspace.
func (k key) Workspace() logicalcluster.Name { return k.workspace }

// String is for logs.
func (k key) String() string {
	if k.namespace == "" {
		return k.workspace.String()
	}
	return k.workspace.String() + " " + k.reference("").String()
}

// queue is how the caches ask for work.
type queue struct {
	keys *fairqueue.Queue[key]
	// epoch grows with each change after which every object needs another look.
	epoch atomic.Int64
	// heartbeat asks for one ahead of time.
	heartbeat chan struct{}
	requests  *fairqueue.Queue[requestKey]
	// wakeMirrors asks for a pass over a workspace's mirrors of pods, after a delay at most.
	wakeMirrors func(logicalcluster.Name, time.Duration)
	// enqueueAfter is for a retry.
	enqueueAfter func(key, time.Duration)
}

func newQueue(workers int) *queue {
	flow := func(k key) fairqueue.Flow {
		return fairqueue.Flow{Tenant: "/" + k.workspace.String(), Kind: "/" + k.kind.Kind}
	}
	return &queue{
		keys: fairqueue.New(workers, flow), heartbeat: make(chan struct{}, 1), wakeMirrors: func(logicalcluster.Name, time.Duration) {},
		enqueueAfter: func(key, time.Duration) {},
		requests:     fairqueue.New(requestWorkers, func(k requestKey) fairqueue.Flow { return fairqueue.Flow{Tenant: k.workspace.String()} }),
	}
}

// heldWorkspaces returns, in order, those whose work waits behind their own slow requests.
func (q *queue) heldWorkspaces() []string {
	held := q.keys.Held()
	for i, tenant := range held {
		held[i] = strings.TrimPrefix(tenant, "/")
	}
	return held
}

// enqueue is for a change, and goes ahead of all retries.
func (q *queue) enqueue(k key) { q.keys.AddUrgent(k) }

// enqueueWaiting is for a change of a record. A namespace's record and those of its claims wait for each other.
func (q *queue) enqueueWaiting(changed key, before, after *records.Record) {
	if changed.kind == copies.ClaimKind {
		q.enqueue(namespaceKey(changed.origin()))
	} else if before != nil {
		for _, claim := range before.Status.VolumeClaims {
			if claim.Name != "" && (after == nil || !slices.Contains(after.Status.VolumeClaims, claim)) {
				q.enqueue(objectKey(changed.origin(), copies.ClaimKind, claim.Name))
			}
		}
	}
}

// enqueueAll reaches every object. One that is in order costs no request.
func (q *queue) enqueueAll() {
	q.epoch.Add(1)
	q.enqueue(key{})
}

func (q *queue) askForHeartbeat() {
	select {
	case q.heartbeat <- struct{}{}:
	default:
	}
}
