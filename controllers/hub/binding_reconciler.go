package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// bindingReconciler binds the targets that a workspace's Placements list, and unbinds the others.
type bindingReconciler struct{}

func (r bindingReconciler) Reconcile(ctx context.Context, view workspaceView) error {
	if view.deleted || view.obstacle == viewIncomplete || !view.managesBindings {
		return nil
	}
	var errs []error
	for _, uid := range view.listed {
		if t := view.fleet.targets[uid]; t != nil && t.permissionClaims != nil {
			errs = append(errs, r.grant(ctx, view, t))
		}
	}
	for _, binding := range view.unlistedBindings() {
		errs = append(errs, r.revoke(ctx, view, binding))
	}
	for _, uid := range view.state.ledger.RecordedTargets() {
		// While it has a binding, the syncer could write them again.
		if t := view.fleet.targets[uid]; !slices.Contains(view.listed, uid) && (t == nil || view.targetBinding(t.access) == nil) {
			errs = append(errs, deleteRecords(ctx, view, uid))
		}
	}
	return joinIgnoringNotFound(errs)
}

func (r bindingReconciler) grant(ctx context.Context, view workspaceView, t *target) error {
	c, binding := view.shard.client, view.targetBinding(t.access)
	notes := kcp.Notes{Placements: provider.DigestOfPlacements(view.placements, t.UID), WorkspacePath: view.path}
	switch {
	case binding == nil:
		if !view.state.mayRequest(request{"bind", t.UID}) {
			return nil
		}
		if err := view.home.deleteDeparture(ctx, t, view.name); err != nil {
			return err
		}
		return noteRefusal(view, t, c.BindAs(ctx, t.access, view.home.path, t.access, t.permissionClaims, notes))
	case binding.Deleting:
		return nil
	case binding.Releasing:
		return r.revoke(ctx, view, binding)
	case len(binding.Rejected()) > 0:
		return nil // That is the tenant's right, and the Placement says so.
	case !binding.Sealed:
		// kcp labels every object afresh for a new binding, and may not have for one that was edited or predates an upgrade.
		return c.Unbind(ctx, binding)
	case slices.ContainsFunc(t.permissionClaims, func(claim kcp.Claim) bool { return !binding.Accepts(claim) }):
		return c.Accept(ctx, binding, t.permissionClaims)
	case !binding.HasNotes(notes):
		return c.SetNotes(ctx, binding, notes)
	default:
		return nil
	}
}

// noteRefusal keeps, for the Placement, what the workspace itself has against a
// binding: its admission, its quota, or a binding of its own under that name.
func noteRefusal(view workspaceView, t *target, err error) error {
	delete(view.state.bindRefusals, t.UID)
	switch failure := (report.Redactor{}).Describe(workload.OperationCreate, err); {
	case view.bindings[t.access] != nil:
		view.state.bindRefusals[t.UID] = "another APIBinding has the name " + t.access
	case apierrors.IsAlreadyExists(err):
		// The mirror is behind, or kcp has yet to relabel the binding.
	case failure != nil && failure.Actor == workload.ActorUser:
		view.state.bindRefusals[t.UID] = failure.Message
	}
	return err
}

// revoke takes a target's access away, one step in each reconcile.
func (r bindingReconciler) revoke(ctx context.Context, view workspaceView, binding *kcp.Binding) error {
	t := view.fleet.byAccess[binding.Name]
	switch {
	case t == nil || t.permissionClaims == nil:
		// kcp withdraws no claim of an export that is gone, and nobody can use one.
		return view.shard.client.Unbind(ctx, binding)
	case !binding.Releasing:
		if err := view.home.createDeparture(ctx, t, view); err != nil {
			return err
		}
		return view.shard.client.Release(ctx, binding)
	case binding.AnyApplied():
		return nil
	default:
		return view.shard.client.Unbind(ctx, binding)
	}
}

// deleteRecords removes the records that a target which the workspace has left did
// not. That of a namespace with volumes stays, to say where they are.
func deleteRecords(ctx context.Context, view workspaceView, uid types.UID) error {
	left := view.state.ledger.Leftovers(uid, true)
	if successor := view.successor(uid); successor != nil {
		left.Namespaces = append(left.Namespaces, view.state.ledger.TakenOver(uid, successor.UID)...)
	}
	if left.None() || !view.state.mayRequest(request{"records", uid}) {
		return nil
	}

	c := view.shard.client
	recordOf := func(namespace string) *workload.ClusterSyncRecord {
		name := report.RecordName(workload.ObjectReference{Kind: "Namespace", Name: namespace}, workload.TargetReference{UID: uid})
		return &workload.ClusterSyncRecord{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	var errs []error
	for _, namespace := range left.Objects {
		errs = append(errs, c.DeleteAllOf(ctx, &workload.SyncRecord{}, client.InNamespace(namespace), client.MatchingLabels{workload.TargetUIDLabel: string(uid)}))
	}
	for _, namespace := range left.Namespaces {
		errs = append(errs, c.Delete(ctx, recordOf(namespace)))
	}
	retained := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"state":%q,"error":null}}`, workload.StateRetained))
	for _, namespace := range left.Unmarked {
		errs = append(errs, c.Patch(ctx, recordOf(namespace), retained))
	}
	if err := joinIgnoringNotFound(errs); err != nil {
		return fmt.Errorf("clearing a former target's records: %w", err)
	}
	return nil
}

// joinIgnoringNotFound judges each error. Once they are joined, the first would speak for all.
func joinIgnoringNotFound(errs []error) error {
	return errors.Join(slices.DeleteFunc(errs, apierrors.IsNotFound)...)
}
