package setup

import (
	"context"
	"errors"
	"fmt"

	"github.com/kcp-dev/logicalcluster/v3"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// The ClusterRoles that make up the exports' maximal permission policy.
const (
	readerPolicyRole = "landfall:policy:reader"
	kcpPolicyRole    = "landfall:policy:kcp"
	tenantPolicyRole = "landfall:policy:tenant"
	syncerPolicyRole = "landfall:policy:syncer"
)

// inPolicy returns the subject by which a policy knows a user or a group.
func inPolicy(subject rbacv1.Subject) rbacv1.Subject {
	subject.Name = kcp.PolicyPrefix + subject.Name
	return subject
}

// accountInPolicy returns the subjects by which a policy knows a ServiceAccount:
// that of older kcp, and that of newer. Having both survives an upgrade of kcp.
func accountInPolicy(home logicalcluster.Name, a account) []rbacv1.Subject {
	return []rbacv1.Subject{
		inPolicy(user(fmt.Sprintf("system:serviceaccount:%s:%s", a.namespace, a.name))),
		inPolicy(user(fmt.Sprintf("system:kcp:serviceaccount:%s:%s:%s", home, a.namespace, a.name))),
	}
}

// ensureBasePolicy lets everyone read what their own workspace's RBAC allows,
// and lets virtual workspaces, which act as kcp's admin, write.
func (w *Workspace) ensureBasePolicy(ctx context.Context) error {
	read := allow(everything, readAnd())
	if err := w.permit(ctx, metav1.ObjectMeta{Name: readerPolicyRole}, inPolicy(group(authenticated)), read); err != nil {
		return err
	}
	all := allow(everything, []string{rbacv1.VerbAll})
	return w.permit(ctx, metav1.ObjectMeta{Name: kcpPolicyRole}, inPolicy(group("system:kcp:admin")), all)
}

// ensureKindPolicies makes the roles of tenants and syncers cover every imported kind.
func (w *Workspace) ensureKindPolicies(ctx context.Context) error {
	for _, policy := range []struct {
		role  string
		rules func([]provider.Kind) []rbacv1.PolicyRule
	}{{tenantPolicyRole, tenantPolicy}, {syncerPolicyRole, syncerPolicy}} {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: policy.role}}
		if err := w.tryEnsure(ctx, role, func() error {
			// Read after the role, so that a concurrent join's kinds are seen or cause a conflict.
			kinds, err := w.importedKinds(ctx)
			role.Rules = policy.rules(kinds)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// awaitPolicy waits until kcp's authorizer agrees that a subject of the policy may create Placements.
func (w *Workspace) awaitPolicy(ctx context.Context, subject rbacv1.Subject) error {
	client, err := authorization.NewForConfig(w.Config())
	if err != nil {
		return fmt.Errorf("making a client for %s: %w", w.Path, err)
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		Groups:             []string{authenticated},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "create", Group: provider.Placements.Group, Resource: provider.Placements.Resource},
	}}
	if subject.Kind == rbacv1.GroupKind {
		review.Spec.Groups = append(review.Spec.Groups, subject.Name)
	} else {
		review.Spec.User = subject.Name
	}
	return await(ctx, "the grant to take effect", func() error {
		answer, err := client.SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return errors.New("kcp does not honour it")
		}
		return err
	})
}
