package plugin

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/requests"
)

// namespacesAtOnce is how many are checked side by side.
const namespacesAtOnce = 4

// gather asks the targets about each namespace, and reads what only the workspace can tell.
func (s session) gather(ctx context.Context, proposal assess.Proposal) assess.Findings {
	found := assess.Findings{Namespaces: make([]assess.Replies, len(proposal.Namespaces)), Placements: map[string]*scheduling.Placement{}}
	var reading sync.WaitGroup
	reading.Go(func() {
		for _, name := range proposal.PlacementNames() {
			if p := new(scheduling.Placement); s.Get(ctx, client.ObjectKey{Name: name}, p) == nil {
				found.Placements[name] = p
			}
		}
		if namespaces := proposal.NamespacesWithPods(); len(namespaces) > 0 {
			found.Bindings, found.Unread = s.readBindings(ctx, namespaces)
		}
	})
	// A new namespace can hold no request, so one of these must.
	homes := []string{s.namespace, metav1.NamespaceDefault}
	for _, namespace := range proposal.Namespaces {
		homes = append(homes, namespace.Name)
	}
	var asking errgroup.Group
	asking.SetLimit(namespacesAtOnce)
	for i, namespace := range proposal.Namespaces {
		asking.Go(func() error {
			found.Namespaces[i] = s.askAbout(ctx, namespace, proposal.Question(namespace.Name), homes)
			return nil
		})
	}
	_ = asking.Wait() // Each error is among the findings.
	reading.Wait()
	return found
}

// askAbout makes its requests in the namespace itself if it can. kcp does not tell someone who has no rights in one whether it exists.
func (s session) askAbout(ctx context.Context, namespace check.Namespace, question check.Question, homes []string) assess.Replies {
	replies, err := check.Ask(ctx, s, namespace.Name, namespace, question)
	isNew, tried := false, []string{namespace.Name}
	for _, home := range homes {
		if !apierrors.IsNotFound(err) && !lacksRights(err) {
			break
		}
		if slices.Contains(tried, home) {
			continue
		}
		tried = append(tried, home)
		other, otherErr := check.Ask(ctx, s, home, namespace, question)
		refused, isAnswered := errors.AsType[requests.RefusedError](otherErr)
		if isAnswered && refused.Reason == api.Reason(metav1.StatusReasonForbidden) {
			break // It exists.
		}
		if !apierrors.IsNotFound(otherErr) && (!apierrors.IsForbidden(otherErr) || apierrors.IsNotFound(err)) {
			replies, err, isNew = other, otherErr, otherErr == nil
		}
	}
	if lacksRights(err) {
		kind, _ := s.requestKind(&api.CheckRequest{})
		err = requests.RefusedError{RequestStatus: requests.Failed(metav1.StatusReasonForbidden, "%v. %s", err, rightsToAsk(kind))}
	}
	return assess.Replies{Replies: replies, Err: err, IsNew: isNew}
}

func lacksRights(err error) bool {
	return apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// readBindings returns those that could name an account of some namespaces, and the resources of which it could not read all.
func (s session) readBindings(ctx context.Context, namespaces []string) (bindings []*snapshot.Binding, unread []string) {
	read := func(list client.ObjectList, namespace string) bool {
		if s.List(ctx, list, client.InNamespace(namespace)) != nil {
			return false
		}
		return meta.EachListItem(list, func(object runtime.Object) error {
			if binding := snapshot.BindingOf(object.(metav1.Object)); binding != nil {
				bindings = append(bindings, binding)
			}
			return nil
		}) == nil
	}
	if !read(&rbacv1.ClusterRoleBindingList{}, "") {
		unread = append(unread, "clusterrolebindings")
	}
	if !read(&rbacv1.RoleBindingList{}, "") {
		unread = append(unread, "rolebindings")
		for _, namespace := range namespaces {
			read(&rbacv1.RoleBindingList{}, namespace)
		}
	}
	return bindings, unread
}
