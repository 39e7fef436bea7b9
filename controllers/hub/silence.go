package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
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
	// unknownPerPass gives other silent targets their turn.
	unknownPerPass = 100
)

// markSilent sets the records of a long-silent target to Unknown, for users who
// can read records but not the Placement.
func (h *hub) markSilent(ctx context.Context, uid types.UID) (time.Duration, error) {
	budget := unknownPerPass
	for _, name := range h.census.population(uid).workspaces {
		s, w := h.find(name)
		if w == nil || !s.records.State().Current {
			continue
		}
		for _, record := range s.toMarkUnknown(name, w, uid) {
			if wait, due := h.unknownIsDue(uid); !due {
				return wait, nil
			}
			if budget--; budget < 0 {
				return time.Millisecond, nil
			}
			if err := h.silenceRate.Wait(ctx); err != nil {
				return 0, err
			}
			patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"state":%q}}`, record.GetResourceVersion(), workload.StateUnknown)
			err := s.client.Patch(kcp.In(ctx, name), record, client.RawPatch(types.MergePatchType, patch))
			if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
				return 0, fmt.Errorf("setting a record to Unknown: %w", err)
			}
		}
	}
	if wait, due := h.unknownIsDue(uid); !due {
		return wait, nil
	}
	return time.Minute, nil // A syncer that has lost only its cluster still records edits.
}

// unknownIsDue reports whether a target has been silent for long enough, and else how long that will take.
func (h *hub) unknownIsDue(uid types.UID) (wait time.Duration, due bool) {
	f := h.fleet()
	if f == nil || f.targets[uid] == nil {
		return 0, false
	}
	stored := h.targets.Get(mirror.Key{Name: f.targets[uid].Name})
	if stored == nil {
		return 0, false
	}
	since, silent := h.silentSince(stored)
	if !silent || time.Since(h.liveness.lastHeard(uid)) < h.options.GracePeriod {
		return 0, false
	}
	wait = time.Until(since.Add(h.options.UnknownAfter))
	return max(wait, 0), wait <= 0
}

func (s *shard) toMarkUnknown(name logicalcluster.Name, w *workspace, uid types.UID) []client.Object {
	w.mu.Lock()
	namespaces := w.ledger.RecordedNamespaces(uid)
	w.mu.Unlock()

	var objects []client.Object
	wanted := func(record *records.Record) bool {
		return record.Target.UID == uid && record.Status.State != workload.StateUnknown && record.Status.State != workload.StateRetained
	}
	for recordName, record := range s.namespaceRecords.List(name, "") {
		if wanted(record) {
			objects = append(objects, &workload.ClusterSyncRecord{ObjectMeta: metav1.ObjectMeta{Name: recordName, ResourceVersion: record.ResourceVersion}})
		}
	}
	for _, namespace := range namespaces {
		for recordName, record := range s.records.List(name, namespace) {
			if wanted(record) {
				objects = append(objects, &workload.SyncRecord{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: recordName, ResourceVersion: record.ResourceVersion}})
			}
		}
	}
	return objects
}
