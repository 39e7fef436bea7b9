package syncer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
)

// ground says what may be done about a namespace that is not known to be placed.
// Evidence is read once, and holds for as long as the mirrors agree with it.
func (p *pass) ground(ctx context.Context, old phase, sourceExists bool, word *departure) (phase, error) {
	if _, broken := p.cluster.brokenNamespaceWatch(p.settings); broken {
		return hidden, nil
	}
	suspected, check := unplaced, p.groundInWorkspace
	switch {
	case p.copy == nil:
		return absent, nil
	case word != nil && word.WorkspaceDeleted:
		suspected, check = gone, p.groundInDeparture
	case p.view == nil && word != nil:
		check = p.groundInDeparture
	case p.view == nil:
		return hidden, nil
	case !sourceExists:
		suspected = gone
	}
	if old == suspected {
		return old, nil
	}
	ground, err := check(ctx)
	if ground != suspected {
		p.again(time.Second) // A mirror is behind.
	}
	if ground == placed {
		return hidden, nil
	}
	return ground, err
}

// leaveNamespace removes a namespace's copy, as far as its phase is a ground to.
func (p *pass) leaveNamespace(ctx context.Context, next *standing) error {
	switch {
	case next.phase == hidden:
		return nil
	case next.phase == absent:
		return p.forget(ctx)
	case p.settings.paused:
		return nil
	}
	p.aboutRemoval()
	p.placements = p.previous().Placements

	state := workload.StateDeleting
	switch {
	case p.copy.deleting:
		if p.block(p.contentRefusal()); p.result.Error == nil {
			p.blockOnFinalizers()
		}
	case next.phase == unplaced && p.hasCopiesToDelete():
		// They go one by one, so that a refusal has its own record and can be undone.
	case next.phase == unplaced && p.volumes > 0:
		state, next.retained = workload.StateRetained, true
	default:
		// Were the syncer to die after the delete, the record must not say Synced.
		if p.previous().Error == nil {
			if err := p.conclude(ctx, state); err != nil {
				return err
			}
		}
		remove := p.deleteNamespace
		if next.phase == unplaced {
			remove = p.deleteNamespaceWithoutVolumes
		}
		if !p.try(ctx, workload.OperationDelete, remove) {
			return nil
		}
	}
	return p.conclude(ctx, state)
}

func (p *pass) hasCopiesToDelete() bool {
	for kind, inventory := range p.cluster.copies.All() {
		state := inventory.State()
		starting := !state.Listed && state.Err == nil
		if kind.GroupKind() != copies.ClaimKind && (starting || state.Current && inventory.Count("", p.namespace) > 0) {
			return true
		}
	}
	return false
}

// deleteNamespaceWithoutVolumes does not take the mirror's word that there are none.
func (p *pass) deleteNamespaceWithoutVolumes(ctx context.Context) error {
	claims, err := p.cluster.metadata.Resource(claimsResource).Namespace(p.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("checking for volumes: %w", err)
	}
	if slices.ContainsFunc(claims.Items, func(claim metav1.PartialObjectMetadata) bool { return copies.HoldsData(&claim) }) {
		return errLookAgain
	}
	return p.deleteNamespace(ctx)
}

// contentRefusal returns why the cluster cannot empty a terminating namespace, if it says so.
func (p *pass) contentRefusal() *workload.SyncError {
	message := p.namespaceCondition(corev1.NamespaceDeletionContentFailure, corev1.NamespaceDeletionDiscoveryFailure)
	if message == "" {
		return nil
	}
	if _, cause, found := strings.Cut(message, " remaining: "); found {
		message = cause
	}
	return p.redactorOfRemains().Describe(workload.OperationDelete, &apierrors.StatusError{ErrStatus: metav1.Status{Message: message}})
}
