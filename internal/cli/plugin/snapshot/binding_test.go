package snapshot

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestBindingOfFindsAccounts(t *testing.T) {
	inShop := func(kind, namespace, name string) metav1.Object {
		return &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "b"},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "r"},
			Subjects:   []rbacv1.Subject{{Kind: kind, Namespace: namespace, Name: name}},
		}
	}
	global := func(name, role, namespace string) metav1.Object {
		return &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role},
			Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: namespace, Name: "web"}},
		}
	}
	for reason, c := range map[string]struct {
		binding metav1.Object
		want    []Account
	}{
		"no namespace":            {inShop("ServiceAccount", "", "web"), []Account{{"shop", "web"}}},
		"another namespace":       {inShop("ServiceAccount", "lab", "web"), []Account{{"lab", "web"}}},
		"by its user name":        {inShop("User", "", "system:serviceaccount:lab:web"), []Account{{"lab", "web"}}},
		"half a user name":        {inShop("User", "", "system:serviceaccount:lab"), nil},
		"a namespace's accounts":  {inShop("Group", "", "system:serviceaccounts:lab"), []Account{{"lab", ""}}},
		"all accounts":            {inShop("Group", "", "system:serviceaccounts"), []Account{{}}},
		"a person":                {inShop("User", "", "web"), nil},
		"people":                  {inShop("Group", "", "system:authenticated"), nil},
		"cluster-wide":            {global("b", "view", "shop"), []Account{{"shop", "web"}}},
		"the same, no namespace":  {global("b", "view", ""), nil},
		"the workspace's owner":   {global("workspace-admin", "cluster-admin", "shop"), nil},
		"access to the workspace": {global("b", "system:kcp:workspace:access", "shop"), nil},
	} {
		var got []Account
		if b := BindingOf(c.binding); b != nil {
			got = b.Accounts
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}
