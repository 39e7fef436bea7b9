package setup

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// ownedBy makes kcp's garbage collector remove an object with its target.
func ownedBy(target *workload.SyncTarget) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: workload.GroupVersion.String(), Kind: "SyncTarget", Name: target.Name, UID: target.UID}}
}

// ensureTargetAccess makes a target's syncer account, and the rights of syncer and hub.
func (w *Workspace) ensureTargetAccess(ctx context.Context, target *workload.SyncTarget) (account, error) {
	name, owners := provider.TargetName(target.Name, target.UID), ownedBy(target)
	hub, err := w.findAccount(ctx, provider.HubNamespace)
	if err != nil {
		return account{}, err
	}
	syncer, err := w.ensureAccount(ctx, name, "syncer", owners)
	if err != nil {
		return account{}, err
	}
	binder := hub.subject()
	if !w.Features.V1alpha2 {
		// The virtual workspace through which the hub binds hides who is calling.
		binder = group(authenticated)
	}
	owned := func(suffix string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name + suffix, OwnerReferences: owners}
	}
	if err := w.bindRole(ctx, owned(":policy"), syncerPolicyRole, accountInPolicy(w.Cluster, syncer)); err != nil {
		return account{}, err
	}
	if err := w.permit(ctx, owned(":bind"), binder, bindRule(name)); err != nil {
		return account{}, err
	}
	departures := allow(configMaps, readAnd("create", "update", "patch", "delete", "deletecollection"))
	if err := w.permit(ctx, metav1.ObjectMeta{Namespace: name, Name: "hub"}, hub.subject(), departures); err != nil {
		return account{}, err
	}
	departures = allow(configMaps, readAnd("delete"))
	if err := w.permit(ctx, metav1.ObjectMeta{Namespace: name, Name: "syncer"}, syncer.subject(), departures, leaseRule()); err != nil {
		return account{}, err
	}
	return syncer, w.permit(ctx, owned(""), syncer.subject(), syncerRules(target.Name, name)...)
}

// ensureTargetExport makes a target's export claim every imported kind.
func (w *Workspace) ensureTargetExport(ctx context.Context, target *workload.SyncTarget) error {
	placements, err := w.GetExport(ctx, provider.PlacementExport)
	if err != nil {
		return err
	}
	return w.ensureExport(ctx, provider.TargetName(target.Name, target.UID), func(offer *kcp.Offer) error {
		// Read after the offer, so that a concurrent join's kinds are seen or cause a conflict.
		workloads, err := w.GetExport(ctx, provider.WorkloadExport)
		if err != nil {
			return err
		}
		kinds, err := provider.ImportedKinds(workloads.Annotations)
		if err != nil {
			return err
		}
		offer.Owners, offer.Claims = ownedBy(target), provider.TargetClaims(placements.Identity, workloads.Identity, kinds)
		return setKinds(offer, kinds)
	})
}

// adoptIdentity makes the Secret in which kcp keeps an export's identity go with
// the target. kcp itself leaves it behind.
func (w *Workspace) adoptIdentity(ctx context.Context, target *workload.SyncTarget) error {
	var secret corev1.Secret
	err := w.Get(ctx, client.ObjectKey{Namespace: "kcp-system", Name: provider.TargetName(target.Name, target.UID)}, &secret)
	if err == nil && len(secret.OwnerReferences) == 0 {
		patch := client.MergeFrom(secret.DeepCopy())
		secret.OwnerReferences = ownedBy(target)
		err = w.Patch(ctx, &secret, patch)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("tying the export's identity to the SyncTarget %s: %w", target.Name, err)
	}
	return nil
}

// forJoinedTargets calls do for each SyncTarget that has an export.
func (w *Workspace) forJoinedTargets(ctx context.Context, do func(context.Context, *workload.SyncTarget) error) error {
	var targets workload.SyncTargetList
	if err := w.List(ctx, &targets); err != nil {
		return fmt.Errorf("listing SyncTargets: %w", err)
	}
	for i := range targets.Items {
		target := &targets.Items[i]
		_, err := w.GetExport(ctx, provider.TargetName(target.Name, target.UID))
		if apierrors.IsNotFound(err) {
			continue
		}
		if err == nil {
			err = do(ctx, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// upgradeTargets gives every joined target this release's claims and rights.
func (w *Workspace) upgradeTargets(ctx context.Context) error {
	return w.forJoinedTargets(ctx, func(ctx context.Context, target *workload.SyncTarget) error {
		if _, err := w.ensureTargetAccess(ctx, target); err != nil {
			return err
		}
		return w.ensureTargetExport(ctx, target)
	})
}
