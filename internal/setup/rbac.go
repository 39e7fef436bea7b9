package setup

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const authenticated = "system:authenticated"

func readAnd(verbs ...string) []string { return append([]string{"get", "list", "watch"}, verbs...) }

// allow returns a rule for one resource, and for all its objects unless some are named.
func allow(resource schema.GroupResource, verbs []string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: verbs, ResourceNames: names}
}

func subresource(resource schema.GroupResource, name string) schema.GroupResource {
	resource.Resource += "/" + name
	return resource
}

// enterWorkspace is what kcp asks of anyone before it looks at their other rights.
func enterWorkspace() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{"access"}, NonResourceURLs: []string{"/"}}
}

func user(name string) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name}
}

func group(name string) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}

// permit gives a subject rights through a role and a binding that share their
// metadata. With a namespace, the rights hold only there.
func (w *Workspace) permit(ctx context.Context, meta metav1.ObjectMeta, subject rbacv1.Subject, rules ...rbacv1.PolicyRule) error {
	subjects := []rbacv1.Subject{subject}
	if meta.Namespace == "" {
		if err := w.ensureRole(ctx, meta, rules...); err != nil {
			return err
		}
		return w.bindRole(ctx, meta, meta.Name, subjects)
	}
	role := &rbacv1.Role{ObjectMeta: meta}
	if err := w.ensure(ctx, role, func() { role.Rules = rules }); err != nil {
		return err
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: meta}
	return w.ensure(ctx, binding, func() { binding.RoleRef, binding.Subjects = roleRef("Role", meta.Name), subjects })
}

// ensureRole makes a ClusterRole.
func (w *Workspace) ensureRole(ctx context.Context, meta metav1.ObjectMeta, rules ...rbacv1.PolicyRule) error {
	role := &rbacv1.ClusterRole{ObjectMeta: meta}
	return w.ensure(ctx, role, func() { role.OwnerReferences, role.Rules = slices.Clone(meta.OwnerReferences), rules })
}

// bindRole binds a ClusterRole to just these subjects.
func (w *Workspace) bindRole(ctx context.Context, meta metav1.ObjectMeta, role string, subjects []rbacv1.Subject) error {
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: meta}
	return w.ensure(ctx, binding, func() {
		for key, value := range meta.Annotations {
			metav1.SetMetaDataAnnotation(&binding.ObjectMeta, key, value)
		}
		binding.OwnerReferences = slices.Clone(meta.OwnerReferences)
		binding.RoleRef, binding.Subjects = roleRef("ClusterRole", role), slices.Clone(subjects)
	})
}
