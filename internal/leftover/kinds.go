package leftover

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/landfall-project/landfall/internal/copies"
)

var serviceKind = schema.GroupKind{Kind: "Service"}

// controllerAnnotations start the annotations in which Kubernetes' controllers keep
// their state. After a restore, managed fields no longer say whose they are.
var controllerAnnotations = []string{"deployment.kubernetes.io/", "pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/"}

// name returns a path without its list items, such as spec.ports.nodePort.
func name(path fieldpath.Path) string {
	var names []string
	for _, element := range path {
		if element.FieldName != nil {
			names = append(names, *element.FieldName)
		}
	}
	return strings.Join(names, ".")
}

// isTheClusters reports whether a field is one that the cluster chooses for each
// object, so that no two creates agree on it.
func isTheClusters(e Edit, f field) bool {
	path := name(f.path)
	if key, found := strings.CutPrefix(path, "metadata.annotations."); found {
		return !f.applied && slices.ContainsFunc(controllerAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	switch e.Live.GroupVersionKind().GroupKind() {
	case copies.ClaimKind:
		return path == "spec.volumeName" && !f.applied
	case serviceKind:
		switch path {
		case "spec.clusterIP", "spec.clusterIPs", "spec.healthCheckNodePort":
			return true // The cluster drops these itself, with the type that needs them.
		case "spec.ports.nodePort":
			allocates, set, _ := unstructured.NestedBool(e.Desired.Object, "spec", "allocateLoadBalancerNodePorts")
			return f.fresh != nil || !set || allocates
		case "spec.ipFamilies":
			return !slices.Contains([]string{"", corev1.ClusterIPNone}, clusterIP(e.Desired)) // Probe leaves that address out.
		}
	}
	return false
}

// isFixed reports whether a field is in a part of an object that cannot change, and that a create fills in.
func isFixed(kind schema.GroupKind, path fieldpath.Path) bool {
	within := func(prefix string) bool { return strings.HasPrefix(name(path)+".", prefix+".") }
	return kind == copies.ClaimKind && within("spec") || kind == copies.JobKind && (within("spec.template") || within("spec.selector"))
}

// derivedDefaults name the fields whose default depends on another field, as found
// in the defaulting functions of Kubernetes' workloads, Services, policies and autoscalers.
var derivedDefaults = []string{
	"allocateLoadBalancerNodePorts", "backoffLimit", "completions", "emptyDir", "externalTrafficPolicy", "imagePullPolicy",
	"internalTrafficPolicy", "ipFamilyPolicy", "nodePort", "parallelism", "podReplacementPolicy", "policyTypes", "rollingUpdate",
	"scaleDown", "scaleUp", "serviceAccount", "serviceAccountName", "sessionAffinityConfig", "targetPort",
}

func isDerivedDefault(path fieldpath.Path) bool {
	last := path[len(path)-1].FieldName
	return last != nil && !inMetadata(path) && slices.Contains(derivedDefaults, *last)
}

// guessFresh stands in for a dry run that the cluster has refused, as a full quota
// does. It needs only the defaults that the cluster would not set again on an update.
func guessFresh(e Edit) *unstructured.Unstructured {
	fresh := e.Desired.DeepCopy()
	spec, isObject := fresh.Object["spec"].(map[string]any)
	if fresh.GroupVersionKind().GroupKind() == serviceKind && isObject && hasClusterIP(fresh) &&
		(clusterIP(fresh) != corev1.ClusterIPNone || spec["selector"] != nil) {
		spec["ipFamilyPolicy"] = string(corev1.IPFamilyPolicySingleStack)
	}
	return fresh
}

// Check returns why the edit cannot be made, where the cluster would take it and change nothing.
func (e Edit) Check() error {
	if e.Live.GroupVersionKind().GroupKind() == serviceKind && clusterIP(e.Live) == corev1.ClusterIPNone &&
		hasClusterIP(e.Desired) && clusterIP(e.Desired) == "" {
		return errors.New("spec.clusterIP: a headless Service cannot be given an address: keep clusterIP: None, or delete the Service and create it anew")
	}
	return nil
}

func hasClusterIP(service *unstructured.Unstructured) bool {
	serviceType, _, _ := unstructured.NestedString(service.Object, "spec", "type")
	return serviceType != string(corev1.ServiceTypeExternalName)
}

func clusterIP(service *unstructured.Unstructured) string {
	if addresses, _, _ := unstructured.NestedStringSlice(service.Object, "spec", "clusterIPs"); len(addresses) > 0 {
		return addresses[0]
	}
	address, _, _ := unstructured.NestedString(service.Object, "spec", "clusterIP")
	return address
}

// dropAllocations removes what the copy itself holds, and a second Service could not have.
func dropAllocations(service *unstructured.Unstructured) {
	spec, _ := service.Object["spec"].(map[string]any)
	if clusterIP(service) != corev1.ClusterIPNone {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	delete(spec, "healthCheckNodePort")
	ports, _ := spec["ports"].([]any)
	for _, port := range ports {
		fields, _ := port.(map[string]any)
		delete(fields, "nodePort")
	}
}
