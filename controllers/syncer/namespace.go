package syncer

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/mirror"
	"github.com/landfall-project/landfall/placement"
	"github.com/landfall-project/landfall/report"
)

func (p *pass) reconcileNamespace(ctx context.Context) error {
	origin, old := p.task.origin(), p.standings.get(p.task.origin())
	next := standing{epoch: p.epoch.Load()}
	p.loadCopy(p.cluster.namespaces, mirror.Key{Name: p.namespace})
	p.volumes = int32(p.cluster.claims.Count("", p.namespace))

	var (
		source     *metav1.PartialObjectMetadata
		assignment placement.Assignment
		err        error
	)
	if p.view != nil {
		next.binding = p.view.binding
		source, assignment = p.view.assign(p.target, origin.Namespace)
	}
	word := p.departureOf(origin.Workspace)
	if assignment.Placed() && (word == nil || !word.WorkspaceDeleted) {
		next.phase, next.active, next.writesStatus, next.retryToken = placed, assignment.Active, assignment.WritesStatus, assignment.RetryToken
		p.placements = assignment.Placements
		err = p.keepNamespace(ctx, source, &next)
	} else if next.phase, err = p.ground(ctx, old.phase, source != nil, word); err == nil {
		err = p.leaveNamespace(ctx, &next)
	}

	if p.standings.set(origin, next) {
		if next.phase != hidden && old.phase == hidden && p.outages.workspaces.Failing(origin.Workspace.String()) {
			p.askForHeartbeat()
		}
		p.wakeObjects(next.phase)
	}
	if next.phase != placed && p.copy == nil && (p.view == nil || p.view.records.Count(origin.Workspace, origin.Namespace) == 0) {
		p.standings.forget(origin)
	}
	return err
}

// assign returns a namespace, or nil if it is terminating or gone, and what the target must do with it.
func (v *view) assign(target workload.TargetReference, name string) (*metav1.PartialObjectMetadata, placement.Assignment) {
	namespace := v.namespaces.Get(mirror.Key{Cluster: v.workspace, Name: name})
	if namespace == nil || namespace.DeletionTimestamp != nil {
		return nil, placement.Assignment{}
	}
	return namespace, v.routes().Assign(target.UID, namespace.Labels)
}

func (p *pass) wakeObjects(phase phase) {
	t := p.task
	for kind, inventory := range p.cluster.copies.All() {
		for name := range inventory.List("", p.namespace) {
			p.wake(task{t.workspace, t.namespace, kind.GroupKind(), name})
		}
	}
	if p.view == nil {
		return
	}
	for _, record := range p.view.records.List(t.workspace, t.namespace) {
		p.wake(taskFor(t.workspace, record.Object))
	}
	if phase != placed {
		return
	}
	for kind, sources := range p.view.sources.All() {
		for name := range sources.List(t.workspace, t.namespace) {
			p.wake(task{t.workspace, t.namespace, kind.GroupKind(), name})
		}
	}
}

// keepNamespace puts a placed namespace and its guardrails on the cluster.
func (p *pass) keepNamespace(ctx context.Context, source *metav1.PartialObjectMetadata, next *standing) error {
	stamp := copies.StampFor(p.task.origin(), source)
	p.uid, p.result.Revision, p.result.RetryToken = stamp.UID, stamp.Revision, next.retryToken
	previous, state, settled := p.previous(), workload.StateSynced, true

	switch watch, broken := p.cluster.brokenNamespaceWatch(p.settings); {
	case broken:
		// Objects find out for themselves whether their own kind can be watched.
		p.volumes, p.digest, p.result.Health = previous.Volumes, previous.AppliedDigest, previous.Health
		settled = p.blockOnWatch(ctx, p.operation(), watch)
	case p.copy != nil && p.copy.deleting:
		p.block(report.NewError(workload.OperationCreate, workload.ReasonNamespaceUnavailable, "the namespace is terminating on the cluster"))
	case p.copy != nil && p.copy.stamp == stamp && previous.Error == nil && previous.AppliedDigest == p.namespaceDigest(p.watchedGuardrails()):
		next.ready, p.digest, p.result.Warnings = true, previous.AppliedDigest, previous.Warnings
	case p.settings.paused:
		state = workload.StatePending
	case p.copy != nil && p.copy.stamp.UID != stamp.UID && p.volumes == 0:
		// With volumes it is kept and stamped anew: a restore of kcp also changes UIDs.
		state = workload.StatePending
		settled = p.try(ctx, workload.OperationDelete, p.deleteNamespace)
	default:
		settled = p.try(ctx, p.operation(), func(ctx context.Context) error { return p.applyNamespace(ctx, stamp) })
		next.ready = settled && p.result.Error == nil
	}
	if next.ready {
		p.result.Health = healthy
	}
	if failure := p.result.Error; failure != nil {
		next.trouble = trouble{failure.Reason, failure.Message}
		if failure.Operation == workload.OperationDelete {
			next.trouble.reason = workload.ReasonNamespaceUnavailable
		}
		// A retry's fresh request id must not wake every object.
		if old := p.standings.get(p.task.origin()).trouble; old.reason == next.trouble.reason {
			next.trouble = old
		}
	}
	if !settled {
		return nil
	}
	return p.conclude(ctx, state)
}

// brokenNamespaceWatch returns the state of a watch that namespaces need and that is not current.
func (c *cluster) brokenNamespaceWatch(settings *settings) (mirror.State, bool) {
	states := []mirror.State{c.namespaces.State(), c.claims.State()}
	for _, guardrails := range c.guardrails {
		if state := guardrails.State(); len(settings.policy.Objects) > 0 || state.Err == nil {
			states = append(states, state)
		}
	}
	for _, state := range states {
		if !state.Current {
			return state, true
		}
	}
	return mirror.State{}, false
}

func (p *pass) applyNamespace(ctx context.Context, stamp copies.Stamp) error {
	if limit := int(p.settings.policy.MaxPerWorkspace); p.copy == nil && limit > 0 {
		p.capped.Lock()
		defer p.capped.Unlock()
		if len(p.namespacesOf(p.task.workspace)) >= limit {
			return refusal{workload.ReasonQuotaExceeded, fmt.Sprintf("the target takes at most %d namespaces of a workspace", limit)}
		}
	}
	desired := p.owner.CopyNamespace(stamp, p.settings.policy.Labels)
	if _, err := p.apply(ctx, p.cluster.dynamic.Resource(namespacesResource), p.cluster.namespaces, desired); err != nil {
		return err
	}
	guardrails, err := p.applyGuardrails(ctx)
	if err == nil {
		p.digest = p.namespaceDigest(guardrails)
	}
	return err
}

func (p *pass) deleteNamespace(ctx context.Context) error {
	p.again(2 * time.Second) // In case the watch does not see this copy.
	return p.remove(ctx, p.cluster.dynamic.Resource(namespacesResource), p.namespace)
}
