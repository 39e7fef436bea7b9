package setup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/manifests"
	"github.com/landfall-project/landfall/internal/provider"
)

// SyncerNamespace is the name, on the cluster, of a syncer's namespace, ClusterRole and ClusterRoleBinding.
func SyncerNamespace(target string) string { return manifests.SyncerNamespace(target) }

// Manifests returns the YAML that runs the syncer on its cluster. It holds a credential.
func (s *Syncer) Manifests(image string) ([]byte, error) {
	return manifests.Encode(manifests.NewSyncer(s.values(), image, s.Kubeconfig).Objects()...)
}

// ChartValues returns the YAML with which the syncer's chart gives the same objects. It holds no credential.
func (s *Syncer) ChartValues() ([]byte, error) { return manifests.Encode(s.values()) }

func (s *Syncer) values() manifests.SyncerValues {
	return manifests.SyncerValues{Target: s.Target, Rules: s.clusterRules()}
}

// clusterRules are the syncer's rights on its cluster.
func (s *Syncer) clusterRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	covered := map[schema.GroupResource][]string{}
	add := func(verbs []string, resources ...schema.GroupResource) {
		for _, resource := range resources {
			if more := slices.DeleteFunc(slices.Clone(verbs), func(verb string) bool { return slices.Contains(covered[resource], verb) }); len(more) > 0 {
				covered[resource] = append(covered[resource], more...)
				rules = append(rules, allow(resource, more))
			}
		}
	}
	add(syncVerbs(), s.Resources...)
	// Namespaces and their guardrails.
	add(syncVerbs(), provider.Namespaces, corev1.Resource("resourcequotas"), corev1.Resource("limitranges"),
		schema.GroupResource{Group: "networking.k8s.io", Resource: "networkpolicies"})
	// Claims hold a namespace in place, and autoscalers own replicas.
	add([]string{"list", "watch"}, corev1.Resource("persistentvolumeclaims"),
		schema.GroupResource{Group: "autoscaling", Resource: "horizontalpodautoscalers"})
	// A claim that a copy owns is given a second owner before that copy is deleted. A tenant can have a StatefulSet's deleted.
	add([]string{"patch", "delete"}, corev1.Resource("persistentvolumeclaims"))
	// These tell why a copy does not run.
	add(readAnd(), provider.Pods.GroupResource(), provider.ReplicaSets.GroupResource())
	add([]string{"list", "watch"}, provider.Events, schema.GroupResource{Group: "batch", Resource: "jobs"})
	// A change to one of these has what failed tried again.
	for _, resource := range slices.Concat(provider.AdmissionResources, provider.RBACResources) {
		add([]string{"list", "watch"}, resource.GroupResource())
	}
	// Tenants ask for logs and restarts.
	add([]string{"get"}, subresource(provider.Pods.GroupResource(), "log"))
	add([]string{"delete"}, provider.Pods.GroupResource())
	// A check dry-runs a workload's pod. RBAC has no verb for that, and whoever may make the workload can make any pod.
	if slices.ContainsFunc(s.Resources, func(resource schema.GroupResource) bool { return slices.Contains(workloadGroups, resource.Group) }) {
		add([]string{"create"}, provider.Pods.GroupResource())
	}
	return rules
}

// workloadGroups have the kinds that make pods.
var workloadGroups = []string{"apps", "batch"}
