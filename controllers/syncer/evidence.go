package syncer

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// A mirror can be behind, and kcp hides a claimed object that lacks the claim's
// label. So every ground to delete is read live here, under a binding that says all
// are labelled, and an error is no ground. What can destroy a volume, or a whole
// namespace's copies, also needs a witness that does not depend on labels.

// objectIsGone reports whether the pass's object no longer exists in its workspace.
func (p *pass) objectIsGone(ctx context.Context, kind provider.Kind) (bool, error) {
	_, err := p.view.client.Metadata.Resource(kind.GroupVersionResource()).Namespace(p.task.namespace).Get(ctx, p.task.name, metav1.GetOptions{})
	if err == nil {
		return false, nil
	}
	if !isMissing(err, p.task.name) {
		return false, fmt.Errorf("checking that the object is gone: %w", err)
	}
	if binding, err := p.bindingInForce(ctx, kind.GroupResource()); binding == nil {
		return false, err
	}
	if kind.GroupKind() != copies.ClaimKind {
		return true, nil
	}
	// The hub reads claims through their own export, and answers on the record.
	if p.record == nil {
		return false, p.conclude(ctx, workload.StateDeleting)
	}
	return p.record.ClaimDeleted, nil
}

// groundInWorkspace returns what the workspace says of the pass's namespace:
// gone, unplaced or placed. It is hidden if the binding is not in force.
func (p *pass) groundInWorkspace(ctx context.Context) (phase, error) {
	var placements scheduling.PlacementList
	if err := p.view.client.ListServed(ctx, &placements); err != nil {
		return hidden, fmt.Errorf("checking that the namespace is not placed: %w", err)
	}
	read := namespaceEvidence{departed: p.departureOf(p.task.workspace) != nil}
	for i := range placements.Items {
		read.placements = append(read.placements, &placements.Items[i])
	}

	var err error
	read.namespace, err = p.view.client.Metadata.Resource(namespacesResource).Get(ctx, p.task.namespace, metav1.GetOptions{})
	if isMissing(err, p.task.namespace) {
		read.namespace = nil
		read.deleted, err = p.view.client.NamespaceIsDeleted(ctx, p.task.namespace)
	}
	if err != nil {
		return hidden, fmt.Errorf("checking that the namespace is gone: %w", err)
	}
	if read.binding, err = p.bindingInForce(ctx, provider.Placements, provider.Namespaces); err != nil {
		return hidden, err
	}
	return read.phase(p.target.UID), nil
}

// namespaceEvidence is what live reads have found out about a namespace.
type namespaceEvidence struct {
	// binding is nil unless it was in force throughout.
	binding    *kcp.Binding
	placements []*scheduling.Placement
	// namespace is nil after a 404. deleted is then true if kcp's admission agrees.
	namespace *metav1.PartialObjectMetadata
	deleted   bool
	// departed is true if the hub has said that the workspace has left the target.
	departed bool
}

func (e namespaceEvidence) phase(target types.UID) phase {
	switch {
	case e.binding == nil, e.namespace == nil && !e.deleted:
		return hidden
	case e.namespace == nil, e.namespace.DeletionTimestamp != nil:
		return gone
	case placement.NewRoutes(e.placements).Assign(target, e.namespace.Labels).Placed():
		return placed
	case e.departed, e.binding.Placements == "", e.binding.Placements == provider.DigestOfPlacements(e.placements, target):
		return unplaced
	default:
		return hidden // The hub knows of a Placement that the list lacks, or has yet to catch up.
	}
}

// groundInDeparture returns gone or unplaced if the hub's word on the workspace still stands.
func (p *pass) groundInDeparture(ctx context.Context) (phase, error) {
	stored := &corev1.ConfigMap{}
	if err := p.provider.Get(ctx, client.ObjectKey{Namespace: p.access, Name: provider.DepartureName(p.task.workspace)}, stored); err != nil {
		return hidden, client.IgnoreNotFound(err)
	}
	if word, _ := provider.DepartureFrom(stored); word.WorkspaceDeleted {
		return gone, nil
	}
	return unplaced, nil
}

// bindingInForce reads the binding after a read of the workspace. If its spec is the
// one that was in force before that read, it was in force throughout. If not, it returns nil.
func (p *pass) bindingInForce(ctx context.Context, resources ...schema.GroupResource) (*kcp.Binding, error) {
	live, err := p.view.client.GetBindingAsEvidence(ctx, p.access)
	if err != nil {
		return nil, err
	}
	now := *p.view
	now.binding = live
	if live.UID != p.view.binding.UID || live.Generation != p.view.binding.Generation || !p.view.sees(resources...) || !now.sees(resources...) {
		live = nil
	}
	return live, nil
}

func isMissing(err error, name string) bool { return kcp.IsMissing(err, name) }
