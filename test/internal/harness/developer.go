package harness

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
)

// Developer returns another user of the workspace, who may read one namespace's records and has these RBAC rules there.
func (u *Tenant) Developer(namespace, rules string) *User {
	u.T.Helper()
	name := sandbox.TenantUser(int(tenants.Add(1)) % sandbox.TenantUsers)
	u.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kcp:workspace:access"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[1]s, namespace: %[2]s}
rules: [{apiGroups: [workload.kcp.io], resources: [syncrecords], verbs: [list, watch]}, %[3]s]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[1]s, namespace: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]`, name, namespace, rules)
	account, err := Box.KCP.Account(name, u.Workspace.Path)
	Check(u.T, err)
	developer := As(u.T, account)
	Eventually(u.T, "the rights of "+name, func(ctx context.Context) error {
		return developer.Client.List(ctx, &workload.SyncRecordList{}, client.InNamespace(namespace))
	})
	return developer
}
