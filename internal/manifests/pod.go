package manifests

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"
)

const (
	credentialDir = "/etc/landfall"
	// The port of probes and metrics.
	httpPortName = "http"
	httpPort     = 8080
)

// container runs one of landfall's commands, and is named after it. The flags come before those that both commands take.
func container(command, image, memory string, flags ...string) *core.ContainerApplyConfiguration {
	probe := func(path string) *core.ProbeApplyConfiguration {
		return core.Probe().WithHTTPGet(core.HTTPGetAction().WithPath(path).WithPort(intstr.FromString(httpPortName)))
	}
	return core.Container().
		WithName(command).
		WithImage(image).
		WithCommand("landfall").
		WithArgs(command).
		WithArgs(flags...).
		WithArgs("--kubeconfig", credentialDir+"/"+CredentialKey, "--leader-elect", "--listen-address", fmt.Sprintf(":%d", httpPort)).
		WithPorts(core.ContainerPort().WithName(httpPortName).WithContainerPort(httpPort)).
		WithLivenessProbe(probe("/healthz")).
		WithReadinessProbe(probe("/readyz")).
		WithResources(core.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU:    resource.MustParse("100m"),
			corev1.ResourceMemory: resource.MustParse(memory),
		})).
		WithSecurityContext(core.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(core.Capabilities().WithDrop("ALL"))).
		// With a subPath the file would not follow a rotated Secret.
		WithVolumeMounts(core.VolumeMount().WithName(CredentialName).WithMountPath(credentialDir).WithReadOnly(true))
}

// pod meets the PodSecurity level restricted.
func pod(container *core.ContainerApplyConfiguration) *core.PodSpecApplyConfiguration {
	return core.PodSpec().
		WithSecurityContext(core.PodSecurityContext().
			WithRunAsNonRoot(true).
			WithSeccompProfile(core.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithContainers(container).
		WithVolumes(core.Volume().WithName(CredentialName).WithSecret(core.SecretVolumeSource().WithSecretName(CredentialName)))
}

func deploymentSpec(labels map[string]string, pod *core.PodSpecApplyConfiguration) *apps.DeploymentSpecApplyConfiguration {
	return apps.DeploymentSpec().
		WithSelector(meta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(core.PodTemplateSpec().WithLabels(labels).WithSpec(pod))
}
