package hub

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// mostIndexedClaims keeps an index well within a ConfigMap, whatever their names. The rest are only counted.
const mostIndexedClaims = 2000

// reconcileVolumeIndex keeps a workspace's index in step with its records. Under a
// new binding, it first restores those that went with the old one. own is the binding now.
func reconcileVolumeIndex(ctx context.Context, view workspaceView, own *kcp.Binding) (err error) {
	if view.state.volumes == nil {
		if view.state.volumes, err = provider.ReadVolumeIndex(ctx, view.home.client, view.name); err != nil {
			return err
		}
	}
	stored, next := view.state.volumes, provider.VolumeIndex{Binding: own.UID}
	switch {
	case view.deleted:
	case own.Deleting || !own.Bound:
		return nil
	case stored.Binding != own.UID && len(stored.Entries) > 0:
		if err := restoreRecords(ctx, view, stored.Entries); err != nil {
			return err
		}
		next.Entries = stored.Entries
	default:
		next.Entries = volumeEntries(view)
		if len(stored.Entries) > 0 && !reflect.DeepEqual(stored.Entries, next.Entries) {
			// A record can be seen to go before its binding is seen to.
			if live, err := readAgain(ctx, view.shard, own); live == nil || live.Deleting {
				return err
			}
		}
	}
	if reflect.DeepEqual(stored.Entries, next.Entries) && (stored.Binding == next.Binding || len(next.Entries) == 0) {
		return nil
	}
	if err := view.home.writeVolumeIndex(ctx, view.name, next); err != nil {
		return err
	}
	view.state.volumes = &next
	return nil
}

func volumeEntries(view workspaceView) (entries []provider.VolumeEntry) {
	for _, record := range view.shard.namespaceRecords.List(view.name, "") {
		if progress.HasVolumes(record.Object.Group, record.Object.Kind, &record.Status) {
			entries = append(entries, provider.VolumeEntry{RecordSpec: record.RecordSpec, Volumes: record.Status.Volumes, Claims: record.Status.VolumeClaims})
		}
	}
	slices.SortFunc(entries, func(a, b provider.VolumeEntry) int {
		return cmp.Or(cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(a.Target.UID, b.Target.UID))
	})
	listed := 0
	for i := range entries {
		if listed += len(entries[i].Claims); listed > mostIndexedClaims {
			entries[i].Claims = nil
		}
	}
	return entries
}

// restoreRecords returns once the mirror and the ledger have a record for each entry.
func restoreRecords(ctx context.Context, view workspaceView, entries []provider.VolumeEntry) error {
	c := view.shard.client
	for _, entry := range entries {
		record, err := report.Writer{Client: c, Target: entry.Target}.Write(ctx, entry.Object, "", entry.Status())
		if apierrors.IsAlreadyExists(err) {
			record = &workload.ClusterSyncRecord{}
			err = c.Get(ctx, client.ObjectKey{Name: report.RecordName(entry.Object, entry.Target)}, record)
		}
		if err != nil {
			return fmt.Errorf("restoring a record of volumes: %w", err)
		}
		// The watch will not tell the ledger or the index of a version that the mirror has observed.
		view.shard.names.setRecord(view.name, entry.RecordSpec, true)
		view.shard.namespaceRecords.Observe(record)
		view.shard.workspaces.changed(view.name, func(ledger *placement.Ledger) {
			if latest := view.shard.namespaceRecords.Get(mirror.Key{Cluster: view.name, Name: record.GetName()}); latest != nil {
				ledger.SetRecord(latest.Object, latest.Target.UID, &latest.Status)
			}
		})
	}
	return nil
}

func (w *providerWorkspace) writeVolumeIndex(ctx context.Context, workspace logicalcluster.Name, index provider.VolumeIndex) (err error) {
	if len(index.Entries) == 0 {
		err = client.IgnoreNotFound(w.client.Delete(ctx, provider.VolumeIndexOf(workspace)))
	} else if err = w.client.Update(ctx, index.ConfigMap(workspace)); apierrors.IsNotFound(err) {
		err = w.client.Create(ctx, index.ConfigMap(workspace))
	}
	if err != nil {
		return fmt.Errorf("writing the volume index: %w", err)
	}
	return nil
}
