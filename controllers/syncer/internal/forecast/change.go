package forecast

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	// The range of node ports that a cluster has unless its operator sets another.
	firstNodePort, lastNodePort = 30000, 32767
	// mostStoredBytes is a little under etcd's default limit.
	mostStoredBytes = 1400 << 10
)

// Change is one that the cluster has taken in a dry run.
type Change struct {
	Kind  provider.Kind
	IsNew bool
	// Live is the copy as it is, if it has a spec. Desired is what was sent, and Applied what the cluster would store.
	Live, Desired, Applied *unstructured.Unstructured
}

// as returns the zero T for nil.
func as[T any](object *unstructured.Unstructured) (typed T) {
	if object != nil {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed) // The cluster has decoded it.
	}
	return typed
}

// Untested says what a cluster looks at only in a real write, if that matters to this change.
func (c Change) Untested() string {
	if len(copies.Pack(c.Applied.Object)) > mostStoredBytes {
		return "a dry run does not show whether the cluster can store an object of this size"
	}
	if c.Kind.GroupKind() != copies.ServiceKind {
		return ""
	}
	for _, port := range c.newNodePorts() {
		if port.number < firstNodePort || port.number > lastNodePort {
			return fmt.Sprintf("%s: a dry run does not show whether %d is in the cluster's range, which is %d to %d by default", port.field, port.number, firstNodePort, lastNodePort)
		}
	}
	desired, live := as[corev1.Service](c.Desired).Spec, as[corev1.Service](c.Live).Spec
	for _, address := range append(desired.ClusterIPs, desired.ClusterIP) {
		if address != "" && address != corev1.ClusterIPNone && !slices.Contains(live.ClusterIPs, address) {
			return "spec.clusterIP: a dry run does not show whether the address is free"
		}
	}
	return ""
}

type nodePort struct {
	field  string
	number int32
}

func nodePortsOf(service *unstructured.Unstructured) (ports []nodePort) {
	spec := as[corev1.Service](service).Spec
	for i, port := range spec.Ports {
		ports = append(ports, nodePort{fmt.Sprintf("spec.ports[%d].nodePort", i), port.NodePort})
	}
	ports = append(ports, nodePort{"spec.healthCheckNodePort", spec.HealthCheckNodePort})
	return slices.DeleteFunc(ports, func(port nodePort) bool { return port.number == 0 })
}

// newNodePorts returns those that a Service asks for, and does not have.
func (c Change) newNodePorts() []nodePort {
	if c.Kind.GroupKind() != copies.ServiceKind {
		return nil
	}
	held := nodePortsOf(c.Live)
	return slices.DeleteFunc(nodePortsOf(c.Desired), func(port nodePort) bool {
		return slices.ContainsFunc(held, func(other nodePort) bool { return other.number == port.number })
	})
}

// frees reports whether a Service has a node port, and would not.
func (c Change) frees(number int32) bool {
	isIt := func(port nodePort) bool { return port.number == number }
	return c.Kind.GroupKind() == copies.ServiceKind && slices.ContainsFunc(nodePortsOf(c.Live), isIt) && !slices.ContainsFunc(nodePortsOf(c.Applied), isIt)
}
