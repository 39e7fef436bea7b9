package snapshot

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/placement"
)

// The kinds of a Binding.
var (
	RoleBindingKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	ClusterRoleBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
)

// Account names a ServiceAccount. An empty field stands for any.
type Account struct{ Namespace, Name string }

// Binding is a RoleBinding or ClusterRoleBinding that gives a role to ServiceAccounts.
type Binding struct {
	Ref
	Role     Ref
	Accounts []Account
	// Skipped is true if its owner has said that it is not meant for a cluster.
	Skipped bool
}

// BindingOf returns nil for a binding that names no ServiceAccount, or that only kcp or Landfall has a use for.
func BindingOf(object metav1.Object) *Binding {
	var (
		b        = &Binding{Ref: Ref{Namespace: object.GetNamespace(), Name: object.GetName()}}
		role     rbacv1.RoleRef
		subjects []rbacv1.Subject
	)
	switch object := object.(type) {
	case *rbacv1.RoleBinding:
		b.GroupKind, role, subjects = RoleBindingKind, object.RoleRef, object.Subjects
	case *rbacv1.ClusterRoleBinding:
		b.GroupKind, role, subjects = ClusterRoleBindingKind, object.RoleRef, object.Subjects
	}
	b.Role = Ref{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: role.Kind}, Name: role.Name}
	if role.Kind == "Role" {
		b.Role.Namespace = b.Namespace
	}
	for _, subject := range subjects {
		if account, named := accountOf(subject, b.Namespace); named {
			b.Accounts = append(b.Accounts, account)
		}
	}
	if len(b.Accounts) == 0 || b.IsPlumbing() || b.Role.IsPlumbing() {
		return nil
	}
	b.Skipped = placement.Skip(b.GroupKind, object) != placement.NotSkipped
	return b
}

// accountOf reads a subject of a binding in a namespace, as RBAC does.
func accountOf(subject rbacv1.Subject, namespace string) (account Account, named bool) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		account = Account{cmp.Or(subject.Namespace, namespace), subject.Name}
	case rbacv1.UserKind:
		if rest, found := strings.CutPrefix(subject.Name, "system:serviceaccount:"); found {
			account.Namespace, account.Name, _ = strings.Cut(rest, ":")
		}
	case rbacv1.GroupKind:
		if rest, found := strings.CutPrefix(subject.Name, "system:serviceaccounts:"); found {
			return Account{Namespace: rest}, rest != ""
		}
		return Account{}, subject.Name == "system:serviceaccounts"
	}
	return account, account.Namespace != "" && account.Name != ""
}

// Names reports whether the Binding names an account, or could if the account has no Name.
func (b *Binding) Names(account Account) bool {
	matches := func(a, b string) bool { return a == "" || b == "" || a == b }
	return slices.ContainsFunc(b.Accounts, func(named Account) bool {
		return matches(named.Namespace, account.Namespace) && matches(named.Name, account.Name)
	})
}
