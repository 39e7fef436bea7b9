package manifests

import (
	rbacv1 "k8s.io/api/rbac/v1"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
)

const syncerName = "syncer"

// SyncerNamespace is the name, on the cluster, of a syncer's namespace, ClusterRole and ClusterRoleBinding.
func SyncerNamespace(target string) string { return "landfall-" + target }

// SyncerValues is what sets one target's syncer apart. As YAML, it is values for the syncer's chart.
type SyncerValues struct {
	Target string `json:"target"`
	// Rules are the syncer's rights on its cluster.
	Rules []rbacv1.PolicyRule `json:"rules"`
}

// Syncer is the objects that run a syncer on its cluster.
type Syncer struct {
	Namespace      *core.NamespaceApplyConfiguration
	ServiceAccount *core.ServiceAccountApplyConfiguration
	Role           *rbac.ClusterRoleApplyConfiguration
	Binding        *rbac.ClusterRoleBindingApplyConfiguration
	Secret         *core.SecretApplyConfiguration
	Deployment     *apps.DeploymentApplyConfiguration
}

// NewSyncer returns a syncer's objects.
func NewSyncer(values SyncerValues, image string, kubeconfig []byte) Syncer {
	namespace := SyncerNamespace(values.Target)
	labels := componentLabels(syncerName)
	labels["app.kubernetes.io/instance"] = values.Target
	role := rbac.ClusterRole(namespace).WithLabels(labels)
	for _, rule := range values.Rules {
		role.WithRules(rbac.PolicyRule().WithAPIGroups(rule.APIGroups...).WithResources(rule.Resources...).WithVerbs(rule.Verbs...))
	}
	spec := pod(container(syncerName, image, "128Mi", "--target", values.Target)).WithServiceAccountName(syncerName)
	return Syncer{
		Namespace:      restrictedNamespace(namespace).WithSpec(core.NamespaceSpec()),
		ServiceAccount: core.ServiceAccount(syncerName, namespace).WithLabels(labels),
		Role:           role,
		Binding: rbac.ClusterRoleBinding(namespace).WithLabels(labels).
			WithRoleRef(rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(namespace)).
			WithSubjects(rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(namespace).WithName(syncerName)),
		Secret:     credential(namespace, labels, kubeconfig),
		Deployment: apps.Deployment(syncerName, namespace).WithLabels(labels).WithSpec(deploymentSpec(labels, spec).WithStrategy(apps.DeploymentStrategy())),
	}
}

// Objects returns them all, in the order in which to apply them.
func (s Syncer) Objects() []any {
	return []any{s.Namespace, s.ServiceAccount, s.Role, s.Binding, s.Secret, s.Deployment}
}
