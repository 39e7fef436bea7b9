package syncer

import (
	"context"
	"time"

	"k8s.io/client-go/dynamic"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/internal/provider"
)

// objectPass is a pass over one namespaced object.
type objectPass struct {
	*pass
	kind     provider.Kind
	standing standing
	// inventory is nil if the target does not list the kind.
	inventory *mirror.Mirror[copied]
	// sources is nil if the workspace's objects of the kind cannot be seen.
	sources *mirror.Mirror[source]
}

func (p *pass) reconcileObject(ctx context.Context) error {
	kind, known := p.settings.kind(p.task.kind)
	o := &objectPass{pass: p, kind: kind, standing: p.standings.get(p.task.origin())}
	if inventory, listed := p.cluster.copies.Get(kind); listed {
		o.inventory = inventory
		p.loadCopy(inventory, mirror.Key{Namespace: p.namespace, Name: p.task.name})
	}
	if known && p.view != nil && p.view.sees(kind.GroupResource()) {
		if sources, found := p.view.sources.Get(kind); found && sources.State().Current {
			o.sources = sources
			p.source = sources.Get(mirror.Key{Cluster: p.task.workspace, Namespace: p.task.namespace, Name: p.task.name})
		}
	}

	if err := o.takeStatusBack(ctx); err != nil {
		return err
	}
	switch o.standing.phase {
	case hidden:
		if p.copy == nil {
			*p.memory = memory{}
		}
		return nil
	case gone, absent:
		return p.forget(ctx) // Any copy goes with its namespace.
	case unplaced:
		return o.withdraw(ctx)
	}
	p.result.RetryToken = o.standing.retryToken
	switch {
	case o.sources == nil:
		return nil
	case p.source == nil || p.source.skipped:
		return o.withdraw(ctx)
	default:
		return o.sync(ctx)
	}
}

func (o *objectPass) resource() dynamic.ResourceInterface {
	return o.cluster.dynamic.Resource(o.kind.GroupVersionResource()).Namespace(o.namespace)
}

// withdraw removes the copy of an object that is unplaced, skipped or, with evidence, gone.
func (o *objectPass) withdraw(ctx context.Context) error {
	o.memory.diagnosis, o.memory.status = nil, nil
	o.aboutRemoval()
	if o.inventory == nil {
		return o.forget(ctx) // Removing a kind from the target deletes no copy.
	}
	if state := o.inventory.State(); !state.Current {
		return o.withdrawUnwatched(ctx, state)
	}

	var noEvidence error
	missing, act := o.sources != nil && o.source == nil, o.deleteCopy
	switch {
	case o.copy == nil, o.task.kind == copies.ClaimKind && !missing:
		return o.forget(ctx) // Only its own deletion destroys a volume.
	case o.settings.paused:
		return nil
	case o.copy.deleting:
		o.blockOnFinalizers()
		return o.conclude(ctx, workload.StateDeleting)
	case missing && (o.standing.phase == placed || o.task.kind == copies.ClaimKind):
		act = func(ctx context.Context) error {
			isGone, err := o.objectIsGone(ctx, o.kind)
			if isGone {
				return o.deleteCopy(ctx)
			}
			noEvidence = err
			return errLookAgainLater
		}
	case o.standing.phase == unplaced && o.placedAgain():
		return nil // The namespace's task is about to say so.
	case o.previous().Error == nil:
		// The object may be wanted again, so its record must stop saying Synced first.
		if err := o.conclude(ctx, workload.StateDeleting); err != nil {
			return err
		}
	}
	if !o.try(ctx, workload.OperationDelete, act) || o.result.Error == nil {
		return noEvidence // The watch says when the copy is gone.
	}
	return o.conclude(ctx, workload.StateDeleting)
}

func (o *objectPass) placedAgain() bool {
	if o.view == nil {
		return false
	}
	_, assignment := o.view.assign(o.target, o.task.namespace)
	return assignment.Placed()
}

func (o *objectPass) withdrawUnwatched(ctx context.Context, state mirror.State) error {
	if o.record == nil || state.Err == nil {
		return nil
	}
	if o.record.Status.AppliedRevision == "" || resourceState(state) == workload.ResourceIncompatible {
		return o.forget(ctx) // There is no copy to wait for.
	}
	o.result.Applied = o.record.Status.AppliedRevision
	if !o.blockOnWatch(ctx, workload.OperationDelete, state) {
		return nil
	}
	return o.conclude(ctx, workload.StateDeleting)
}

func (o *objectPass) deleteCopy(ctx context.Context) error {
	o.again(2 * time.Second) // In case the watch does not see this copy.
	if o.task.isDefaultAccount() {
		return o.resetDefaultAccount(ctx)
	}
	return o.remove(ctx, o.resource(), o.task.name)
}
