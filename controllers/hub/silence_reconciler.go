package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/records"
)

const (
	unknownPerSecond = 20
	// unknownPerReconcile gives other silent targets their turn.
	unknownPerReconcile = 100
)

// silenceReconciler sets the records of a long-silent target to Unknown, for users
// who can read records but not the Placement.
type silenceReconciler struct {
	caches  *caches
	usage   *usageTracker
	limiter *rate.Limiter
}

func (r *silenceReconciler) Reconcile(ctx context.Context, name string) (time.Duration, error) {
	uid, wait := r.due(name)
	if uid == "" {
		return wait, nil
	}
	budget := unknownPerReconcile
	for _, workspace := range r.usage.onTarget(uid).workspaces {
		s, _ := r.caches.find(workspace)
		if s == nil || !s.records.State().Current {
			continue
		}
		for _, record := range recordsToMark(s, workspace, uid) {
			if still, wait := r.due(name); still != uid {
				return wait, nil
			}
			if budget--; budget < 0 {
				return time.Millisecond, nil
			}
			if err := r.limiter.Wait(ctx); err != nil {
				return 0, err
			}
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"state":%q}}`, record.GetResourceVersion(), workload.StateUnknown)
			err := s.client.Patch(kcp.In(ctx, workspace), record, client.RawPatch(types.MergePatchType, patch))
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
				return 0, fmt.Errorf("setting a record to Unknown: %w", err)
			}
		}
	}
	return time.Minute, nil // A syncer that has lost only its cluster still records edits.
}

// due returns a target's UID if it has been silent for long enough, and else how long that will take.
func (r *silenceReconciler) due(name string) (types.UID, time.Duration) {
	// Without the watch, heartbeats go unheard. The target is queued again when it is back.
	current, stored := r.caches.targets.State().Current, r.caches.targets.Get(mirror.Key{Name: name})
	if !current || stored == nil {
		return "", 0
	}
	if wait, silent := r.caches.heartbeats.untilUnknown(stored, time.Now()); !silent || wait > 0 {
		return "", wait
	}
	return stored.UID, 0
}

func recordsToMark(s *shard, workspace logicalcluster.Name, uid types.UID) []client.Object {
	var objects []client.Object
	wanted := func(record *records.Record) bool {
		return record.Target.UID == uid && record.Status.State != workload.StateUnknown && record.Status.State != workload.StateRetained
	}
	for name, record := range s.namespaceRecords.List(workspace, "") {
		if wanted(record) {
			objects = append(objects, &workload.ClusterSyncRecord{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: record.ResourceVersion}})
		}
	}
	for _, namespace := range s.records.Namespaces(workspace) {
		for name, record := range s.records.List(workspace, namespace) {
			if wanted(record) {
				objects = append(objects, &workload.SyncRecord{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: record.ResourceVersion}})
			}
		}
	}
	return objects
}
