package hub

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

// targetBinding returns the binding of that name if it is of the target's export.
// Deleting a binding of any other export could delete the tenant's objects.
func (p *pass) targetBinding(name string) *kcp.Binding {
	binding := p.bindings[name]
	if binding == nil || binding.ExportName != name || !strings.HasPrefix(name, provider.TargetPrefix) || !p.isProviders(binding) {
		return nil
	}
	return binding
}

// access says how far a target's binding has come. The caller holds the ledger's lock.
func (p *pass) access(uid types.UID) placement.Access {
	t := p.fleet.targets[uid]
	if t == nil {
		return placement.Access{}
	}
	binding, listed := p.targetBinding(t.access), slices.Contains(p.listedTargets(), uid)
	switch {
	case !listed && (binding != nil || !p.ledger.Leftovers(uid, true).None()):
		return placement.Access{State: placement.AccessEnding}
	case binding == nil || binding.Deleting || binding.Releasing:
		return placement.Access{State: placement.AccessNone, Problem: p.bindRefusals[uid]}
	case len(binding.Rejected()) > 0:
		return placement.Access{State: placement.AccessRejected, Rejected: binding.Rejected()}
	case !binding.Sealed || t.claims == nil || slices.ContainsFunc(t.claims, func(claim kcp.Claim) bool { return lacks(binding, claim) }):
		return placement.Access{State: placement.AccessPending}
	case t.cannotSee(p.name) && p.timeToNotice(binding) > 0:
		p.again(p.timeToNotice(binding))
		return placement.Access{State: placement.AccessPending}
	case t.cannotSee(p.name), slices.Contains(t.unreachableShards, p.shard.name):
		return placement.Access{State: placement.AccessCut}
	default:
		return placement.Access{State: placement.AccessGranted}
	}
}

// timeToNotice returns how much longer a syncer's report may be from before it was given a binding.
func (h *hub) timeToNotice(binding *kcp.Binding) time.Duration {
	return h.options.GracePeriod - time.Since(binding.Created)
}

// lacks reports whether a binding lacks a claim that status depends on. That of a
// kind is missing for a moment when the operator adds it, and its objects are
// then pending, as they have no record.
func lacks(binding *kcp.Binding, claim kcp.Claim) bool {
	isKind := claim.Identity != "" && claim.Group != provider.SyncRecords.Group && claim.GroupResource != provider.Placements
	return !isKind && claim.GroupResource != provider.Events && !binding.Grants(claim)
}

// reconcileAccess binds the targets that Placements list, and unbinds the others.
func (p *pass) reconcileAccess(ctx context.Context) error {
	if p.deleted || p.obstacle == viewIncomplete || !p.managesBindings {
		return nil
	}
	var errs []error
	listed := p.listedTargets()
	for _, uid := range listed {
		if t := p.fleet.targets[uid]; t != nil && t.claims != nil {
			errs = append(errs, p.grant(ctx, t))
		}
	}
	for _, binding := range p.unlistedBindings() {
		errs = append(errs, p.revoke(ctx, binding))
	}
	p.mu.Lock()
	recorded := p.ledger.RecordedTargets()
	p.mu.Unlock()
	for _, uid := range recorded {
		// While it has a binding, the syncer could write them again.
		if t := p.fleet.targets[uid]; !slices.Contains(listed, uid) && (t == nil || p.targetBinding(t.access) == nil) {
			errs = append(errs, p.clearRecords(ctx, uid))
		}
	}
	return client.IgnoreNotFound(errors.Join(errs...))
}

func (p *pass) unlistedBindings() []*kcp.Binding {
	var unlisted []*kcp.Binding
	listed := p.listedTargets()
	for name := range p.bindings {
		binding, t := p.targetBinding(name), p.fleet.byAccess[name]
		if binding != nil && !binding.Deleting && (t == nil || !slices.Contains(listed, t.UID)) {
			unlisted = append(unlisted, binding)
		}
	}
	return unlisted
}

// isUnbinding reports whether the hub is still taking a target's access away.
func (p *pass) isUnbinding() bool {
	return !p.deleted && p.managesBindings && len(p.unlistedBindings()) > 0
}

func (p *pass) grant(ctx context.Context, t *target) error {
	c, binding := p.shard.client, p.targetBinding(t.access)
	placements := provider.DigestOfPlacements(p.placements, t.UID)
	switch {
	case binding == nil:
		if !p.due(request{"bind", t.UID}) {
			return nil
		}
		if err := p.takeWordBack(ctx, t); err != nil {
			return err
		}
		return p.noteRefusal(t, c.BindTarget(ctx, p.homePath, t.access, t.claims, placements))
	case binding.Deleting:
		return nil
	case binding.Releasing:
		return p.revoke(ctx, binding)
	case len(binding.Rejected()) > 0:
		return nil // That is the tenant's right, and the Placement says so.
	case !binding.Sealed:
		// kcp labels every object afresh for a new binding, and may not have for one that was edited or predates an upgrade.
		return c.Unbind(ctx, binding)
	case slices.ContainsFunc(t.claims, func(claim kcp.Claim) bool { return !binding.Accepts(claim) }):
		return c.Accept(ctx, binding, t.claims)
	case binding.Placements != placements:
		return c.SetPlacements(ctx, binding, placements)
	default:
		return nil
	}
}

// noteRefusal keeps, for the Placement, what the workspace itself has against a
// binding: its admission, its quota, or a binding of its own under that name.
func (p *pass) noteRefusal(t *target, err error) error {
	delete(p.bindRefusals, t.UID)
	switch failure := (report.Redactor{}).Describe(workload.OperationCreate, err); {
	case p.bindings[t.access] != nil:
		p.bindRefusals[t.UID] = "another APIBinding has the name " + t.access
	case apierrors.IsAlreadyExists(err):
		// The mirror is behind, or kcp has yet to relabel the binding.
	case failure != nil && failure.Actor == workload.ActorUser:
		p.bindRefusals[t.UID] = failure.Message
	}
	return err
}

// revoke takes a target's access away, one step a pass.
func (p *pass) revoke(ctx context.Context, binding *kcp.Binding) error {
	t := p.fleet.byAccess[binding.Name]
	switch {
	case t == nil || t.claims == nil:
		// kcp withdraws no claim of an export that is gone, and nobody can use one.
		return p.shard.client.Unbind(ctx, binding)
	case !binding.Releasing:
		if err := p.leaveWord(ctx, t); err != nil {
			return err
		}
		return p.shard.client.Release(ctx, binding)
	case binding.AnyApplied():
		return nil
	default:
		return p.shard.client.Unbind(ctx, binding)
	}
}
