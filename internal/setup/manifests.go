package setup

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/provider"
)

const (
	syncerName     = "syncer"
	credentialName = "kcp-kubeconfig"
	credentialDir  = "/etc/landfall"
	credentialKey  = "kubeconfig"
	syncerPort     = 8080
)

// SyncerNamespace is the name, on the cluster, of a syncer's namespace, ClusterRole and ClusterRoleBinding.
func SyncerNamespace(target string) string { return "landfall-" + target }

// Manifests returns the YAML that runs the syncer on its cluster. It holds a credential.
func (s *Syncer) Manifests(image string) ([]byte, error) {
	var out []byte
	for _, object := range s.objects(image) {
		document, err := yaml.Marshal(object)
		if err != nil {
			return nil, fmt.Errorf("encoding the syncer's manifests: %w", err)
		}
		out = fmt.Appendf(out, "---\n%s", document)
	}
	return out, nil
}

func (s *Syncer) objects(image string) []any {
	namespace := SyncerNamespace(s.Target)
	labels := map[string]string{
		"app.kubernetes.io/name":      "landfall",
		"app.kubernetes.io/component": syncerName,
		"app.kubernetes.io/instance":  s.Target,
	}
	role := rbac.ClusterRole(namespace).WithLabels(labels)
	for _, rule := range s.clusterRules() {
		role.WithRules(rbac.PolicyRule().WithAPIGroups(rule.APIGroups...).WithResources(rule.Resources...).WithVerbs(rule.Verbs...))
	}
	return []any{
		core.Namespace(namespace).WithLabels(map[string]string{podSecurityLabel: "restricted"}).WithSpec(core.NamespaceSpec()),
		core.ServiceAccount(syncerName, namespace).WithLabels(labels),
		role,
		rbac.ClusterRoleBinding(namespace).WithLabels(labels).
			WithRoleRef(rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(namespace)).
			WithSubjects(rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(namespace).WithName(syncerName)),
		core.Secret(credentialName, namespace).WithLabels(labels).WithData(map[string][]byte{credentialKey: s.Kubeconfig}),
		apps.Deployment(syncerName, namespace).WithLabels(labels).WithSpec(apps.DeploymentSpec().
			WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
			WithStrategy(apps.DeploymentStrategy()).
			WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(s.pod(image)))),
	}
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

func (s *Syncer) pod(image string) *core.PodSpecApplyConfiguration {
	probe := func(path string) *core.ProbeApplyConfiguration {
		return core.Probe().WithHTTPGet(core.HTTPGetAction().WithPath(path).WithPort(intstr.FromString("http")))
	}
	container := core.Container().
		WithName(syncerName).
		WithImage(image).
		WithCommand("landfall").
		WithArgs("syncer", "--target", s.Target, "--kubeconfig", credentialDir+"/"+credentialKey,
			"--leader-elect", "--listen-address", fmt.Sprintf(":%d", syncerPort)).
		WithPorts(core.ContainerPort().WithName("http").WithContainerPort(syncerPort)).
		WithLivenessProbe(probe("/healthz")).
		WithReadinessProbe(probe("/readyz")).
		WithResources(core.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("100m"),
			corev1.ResourceMemory: resource.MustParse("128Mi"),
		})).
		WithSecurityContext(core.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(core.Capabilities().WithDrop("ALL"))).
		// With a subPath the file would not follow a rotated Secret.
		WithVolumeMounts(core.VolumeMount().WithName(credentialName).WithMountPath(credentialDir).WithReadOnly(true))
	return core.PodSpec().
		WithServiceAccountName(syncerName).
		WithSecurityContext(core.PodSecurityContext().
			WithRunAsNonRoot(true).
			WithSeccompProfile(core.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithContainers(container).
		WithVolumes(core.Volume().WithName(credentialName).WithSecret(core.SecretVolumeSource().WithSecretName(credentialName)))
}
