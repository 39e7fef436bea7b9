package hub

import (
	"context"
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
)

// claimRecheck is for a claim that exists and is not in the mirror, which may never tell of it.
const claimRecheck = 5 * time.Second

var volumeClaims = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")

// awaitsConfirmation reports whether a record is of a PersistentVolumeClaim that the hub has not found deleted.
func awaitsConfirmation(record *records.Record) bool {
	return !record.ClaimDeleted && schema.GroupKind{Group: record.Object.Group, Kind: record.Object.Kind} == copies.ClaimKind
}

// volumeClaimReconciler tells syncers, on their records, that a PersistentVolumeClaim
// is deleted. They destroy no volume before that: they read through a permission
// claim, where kcp can hide an object. The export that serves the kind hides none.
// The record of a claim that is gone, and not by its tenant's deletion, becomes Retained.
type volumeClaimReconciler struct {
	caches *caches
}

func (r *volumeClaimReconciler) Reconcile(ctx context.Context, claim mirror.Key) (time.Duration, error) {
	s, _ := r.caches.find(claim.Cluster)
	if s == nil {
		return 0, nil
	}
	if claim.Name == "" {
		s.enqueueClaimsOf(claim.Cluster)
		return 0, nil
	}
	switch claims, mirrored := s.objects.Get(kindAt{copies.ClaimKind, volumeClaims, s.workloads}); {
	case !mirrored || !claims.State().Listed || !s.bindings.State().Listed:
		return time.Second, nil // A restart must not read every claim live.
	case claims.Get(claim) != nil:
		return 0, nil // The mirror tells when it goes.
	}
	ctx = kcp.In(ctx, claim.Cluster)
	for name, record := range s.records.List(claim.Cluster, claim.Namespace) {
		if record.Object.Name != claim.Name || !awaitsConfirmation(record) {
			continue
		}
		retained := record.Status.State == workload.StateRetained
		binding := r.caches.home.bindingOf(provider.WorkloadExport, s.bindings.List(claim.Cluster, ""))
		if retained && !evidence.ClaimWasDeleted(record.Status.ClaimCreated, binding) {
			continue // A binding that comes into view queues it again.
		}
		_, err := s.workloads.Metadata.Resource(volumeClaims).Namespace(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
		if binding != nil && !kcp.IsMissing(err, claim.Name) {
			return claimRecheck, err
		}
		if binding, err = readAgain(ctx, s, binding); err != nil {
			return 0, err
		}
		// The version ties the answer to a record from before the read.
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:"true"}}}`, record.ResourceVersion, records.ClaimDeletedAnnotation)
		if !evidence.ClaimWasDeleted(record.Status.ClaimCreated, binding) {
			if retained {
				return claimRecheck, nil // The mirror of bindings is behind.
			}
			patch = fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"state":%q,"error":null}}`, record.ResourceVersion, workload.StateRetained)
		}
		stored := &workload.SyncRecord{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: name}}
		if err := s.client.Patch(ctx, stored, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
			return 0, fmt.Errorf("saying what became of a PersistentVolumeClaim: %w", err)
		}
	}
	return 0, nil
}

// enqueueClaimsOf queues the claims of a workspace, whose binding kcp may have hidden when they went.
func (s *shard) enqueueClaimsOf(workspace logicalcluster.Name) {
	for namespace := range s.namespaces.List(workspace, "") {
		for _, record := range s.records.List(workspace, namespace) {
			if awaitsConfirmation(record) {
				s.enqueueClaim(mirror.Key{Cluster: workspace, Namespace: namespace, Name: record.Object.Name})
			}
		}
	}
}

// readAgain returns a mirrored binding as it is now, or nil if it is gone or replaced.
func readAgain(ctx context.Context, s *shard, binding *kcp.Binding) (*kcp.Binding, error) {
	if binding == nil {
		return nil, nil
	}
	live, err := s.client.GetBinding(ctx, binding.Name)
	if err != nil || live.UID != binding.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return live, nil
}
