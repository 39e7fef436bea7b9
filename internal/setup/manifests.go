package setup

import (
	"bytes"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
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
	var out bytes.Buffer
	for _, object := range s.objects(image) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, fmt.Errorf("encoding the syncer's manifests: %w", err)
		}
		delete(content, "status")
		document, err := yaml.Marshal(content)
		if err != nil {
			return nil, fmt.Errorf("encoding the syncer's manifests: %w", err)
		}
		out.WriteString("---\n")
		out.Write(document)
	}
	return out.Bytes(), nil
}

func (s *Syncer) objects(image string) []runtime.Object {
	namespace := SyncerNamespace(s.Target)
	labels := map[string]string{
		"app.kubernetes.io/name":      "landfall",
		"app.kubernetes.io/component": syncerName,
		"app.kubernetes.io/instance":  s.Target,
	}
	global := metav1.ObjectMeta{Name: namespace, Labels: labels}
	local := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
	}
	kind := func(version schema.GroupVersion, name string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: version.String(), Kind: name}
	}
	return []runtime.Object{
		&corev1.Namespace{
			TypeMeta:   kind(corev1.SchemeGroupVersion, "Namespace"),
			ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{podSecurityLabel: "restricted"}},
		},
		&corev1.ServiceAccount{TypeMeta: kind(corev1.SchemeGroupVersion, "ServiceAccount"), ObjectMeta: local(syncerName)},
		&rbacv1.ClusterRole{TypeMeta: kind(rbacv1.SchemeGroupVersion, "ClusterRole"), ObjectMeta: global, Rules: s.clusterRules()},
		&rbacv1.ClusterRoleBinding{
			TypeMeta:   kind(rbacv1.SchemeGroupVersion, "ClusterRoleBinding"),
			ObjectMeta: global,
			RoleRef:    roleRef("ClusterRole", namespace),
			Subjects:   []rbacv1.Subject{account{namespace, syncerName}.subject()},
		},
		&corev1.Secret{
			TypeMeta:   kind(corev1.SchemeGroupVersion, "Secret"),
			ObjectMeta: local(credentialName),
			Data:       map[string][]byte{credentialKey: s.Kubeconfig},
		},
		&appsv1.Deployment{
			TypeMeta:   kind(appsv1.SchemeGroupVersion, "Deployment"),
			ObjectMeta: local(syncerName),
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: s.pod(image)},
			},
		},
	}
}

// clusterRules are the syncer's rights on its cluster.
func (s *Syncer) clusterRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	covered := map[schema.GroupResource]bool{}
	add := func(verbs []string, resources ...schema.GroupResource) {
		for _, resource := range resources {
			if !covered[resource] {
				covered[resource] = true
				rules = append(rules, allow(resource, verbs))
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
	// These tell why a copy does not run.
	add([]string{"list"}, corev1.Resource("pods"), provider.Events)
	return rules
}

func (s *Syncer) pod(image string) corev1.PodSpec {
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}}
	}
	return corev1.PodSpec{
		ServiceAccountName: syncerName,
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name:    syncerName,
			Image:   image,
			Command: []string{"landfall"},
			Args: []string{
				"syncer", "--target", s.Target, "--kubeconfig", credentialDir + "/" + credentialKey,
				"--leader-elect", "--listen-address", fmt.Sprintf(":%d", syncerPort),
			},
			Ports:          []corev1.ContainerPort{{Name: "http", ContainerPort: syncerPort}},
			LivenessProbe:  probe("/healthz"),
			ReadinessProbe: probe("/readyz"),
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU:    resource.MustParse("100m"),
				corev1.ResourceMemory: resource.MustParse("128Mi"),
			}},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
			// With a subPath the file would not follow a rotated Secret.
			VolumeMounts: []corev1.VolumeMount{{Name: credentialName, MountPath: credentialDir, ReadOnly: true}},
		}},
		Volumes: []corev1.Volume{{
			Name:         credentialName,
			VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: credentialName}},
		}},
	}
}
