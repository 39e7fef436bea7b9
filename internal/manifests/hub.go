package manifests

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	apps "k8s.io/client-go/applyconfigurations/apps/v1"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	meta "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/landfall-project/landfall/internal/provider"
)

const (
	hubName           = "hub"
	admissionPortName = "admission"
	admissionPort     = 9443
)

// Hub is the objects that run the hub, on any cluster that can reach kcp.
type Hub struct {
	Namespace *core.NamespaceApplyConfiguration
	// Secret has no kubeconfig yet.
	Secret     *core.SecretApplyConfiguration
	Deployment *apps.DeploymentApplyConfiguration
	// Metrics is headless, since each replica is scraped by itself.
	Metrics *core.ServiceApplyConfiguration
	// Admission is called by kcp once "landfall install --admission-url" names it. Every replica answers.
	Admission *core.ServiceApplyConfiguration
}

// NewHub returns the hub's objects.
func NewHub(image string) Hub {
	const namespace = provider.HubNamespace
	labels := componentLabels(hubName)
	service := func(name string, spec *core.ServiceSpecApplyConfiguration) *core.ServiceApplyConfiguration {
		return core.Service(name, namespace).WithLabels(labels).WithSpec(spec.WithSelector(labels))
	}
	return Hub{
		Namespace:  restrictedNamespace(namespace).WithLabels(labels),
		Secret:     credential(namespace, labels, nil),
		Deployment: apps.Deployment(hubName, namespace).WithLabels(labels).WithSpec(deploymentSpec(labels, hubPod(image, labels)).WithReplicas(2)),
		Metrics: service("hub-metrics", core.ServiceSpec().WithClusterIP(corev1.ClusterIPNone).
			WithPorts(core.ServicePort().WithName("metrics").WithPort(httpPort).WithTargetPort(intstr.FromString(httpPortName)))),
		Admission: service("hub-admission", core.ServiceSpec().WithType(corev1.ServiceTypeClusterIP).
			WithPorts(core.ServicePort().WithName("https").WithPort(443).WithTargetPort(intstr.FromString(admissionPortName)))),
	}
}

func hubPod(image string, labels map[string]string) *core.PodSpecApplyConfiguration {
	hub := container(hubName, image, "256Mi").WithArgs("--admission-address", fmt.Sprintf(":%d", admissionPort))
	// Overlays may patch ports by their index, and this one has always been the first.
	hub.Ports = append([]core.ContainerPortApplyConfiguration{*core.ContainerPort().WithName(admissionPortName).WithContainerPort(admissionPort)}, hub.Ports...)
	return pod(hub).
		// The hub talks only to kcp, where its Lease is too.
		WithAutomountServiceAccountToken(false).
		WithTopologySpreadConstraints(core.TopologySpreadConstraint().
			WithMaxSkew(1).
			WithTopologyKey(corev1.LabelHostname).
			WithWhenUnsatisfiable(corev1.ScheduleAnyway).
			WithLabelSelector(meta.LabelSelector().WithMatchLabels(labels)))
}
