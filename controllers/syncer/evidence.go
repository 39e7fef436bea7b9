package syncer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// A mirror can be behind, and kcp hides the objects of a claim that is not in
// force. So every ground to delete is read live here, and an error is no ground.

// objectIsGone reports whether the pass's object no longer exists in its workspace.
func (p *pass) objectIsGone(ctx context.Context, kind provider.Kind) (bool, error) {
	_, err := p.view.client.Metadata.Resource(kind.GroupVersionResource()).Namespace(p.task.namespace).Get(ctx, p.task.name, metav1.GetOptions{})
	if err == nil {
		return false, nil
	}
	if !isMissing(err, p.task.name) {
		return false, fmt.Errorf("checking that the object is gone: %w", err)
	}
	return p.stillSees(ctx, kind.GroupResource())
}

// groundInWorkspace returns what the workspace says of the pass's namespace:
// gone, unplaced or placed. It is hidden if the binding is not in force.
func (p *pass) groundInWorkspace(ctx context.Context) (phase, error) {
	var placements scheduling.PlacementList
	if err := p.view.client.List(ctx, &placements); err != nil {
		return hidden, fmt.Errorf("checking that the namespace is not placed: %w", err)
	}
	routes := make([]*scheduling.Placement, len(placements.Items))
	for i := range placements.Items {
		routes[i] = &placements.Items[i]
	}

	ground := placed
	namespace, err := p.view.client.Metadata.Resource(namespacesResource).Get(ctx, p.task.namespace, metav1.GetOptions{})
	switch {
	case isMissing(err, p.task.namespace), err == nil && namespace.DeletionTimestamp != nil:
		ground = gone
	case err != nil:
		return hidden, fmt.Errorf("checking that the namespace is gone: %w", err)
	case !placement.NewRoutes(routes).Assign(p.target.UID, namespace.Labels).Placed():
		ground = unplaced
	}
	if sees, err := p.stillSees(ctx, provider.Placements, provider.Namespaces); !sees {
		return hidden, err
	}
	return ground, nil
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

// stillSees reads the binding after a read of the workspace. If its spec is the one
// that was in force before that read, it was in force throughout.
func (p *pass) stillSees(ctx context.Context, resources ...schema.GroupResource) (bool, error) {
	live, err := p.view.client.GetBinding(ctx, p.access)
	if err != nil {
		return false, err
	}
	now := *p.view
	now.binding = live
	return live.UID == p.view.binding.UID && live.Generation == p.view.binding.Generation &&
		p.view.sees(resources...) && now.sees(resources...), nil
}

// isMissing tells the 404 of one object from that of a resource, a workspace or a route.
func isMissing(err error, name string) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && status.ErrStatus.Reason == metav1.StatusReasonNotFound &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name &&
		strings.HasSuffix(status.ErrStatus.Message, strconv.Quote(name)+" not found")
}
