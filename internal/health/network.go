package health

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// mostNodePorts is the limit of a record's list.
const mostNodePorts = 100

var ingressKind = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}

// loadBalancer is a Service that has no address yet.
type loadBalancer struct{ uid types.UID }

func assessService(service *corev1.Service, a *Assessment) {
	var ports []workload.NodePort
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 && len(ports) < mostNodePorts {
			ports = append(ports, workload.NodePort{Port: port.Port, Protocol: string(port.Protocol), NodePort: port.NodePort})
		}
	}
	if len(ports) > 0 {
		a.OnCluster = &workload.OnCluster{NodePorts: ports}
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
		a.blame(cause{workload.HealthReasonNoAddress, "the load balancer has no address"})
		a.subject = loadBalancer{service.UID}
	}
}

// diagnose takes any warning, since each provider has reasons of its own.
func (s loadBalancer) diagnose(d *diagnosis) {
	if event := d.latest(func(e *Event) bool { return e.About.UID == s.uid && e.warning }); event != nil {
		d.Health.Message = joined(d.Health.Message, event.message)
	}
}

func assessIngress(ingress *networkingv1.Ingress, a *Assessment) {
	if len(ingress.Status.LoadBalancer.Ingress) == 0 {
		a.Warning = "it has no address: no ingress controller has taken it yet, or its controller sets none"
	}
}
