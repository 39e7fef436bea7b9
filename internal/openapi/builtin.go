package openapi

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type column = apiextensionsv1.CustomResourceColumnDefinition

func text(name, path string) column   { return column{Name: name, Type: typeString, JSONPath: path} }
func number(name, path string) column { return column{Name: name, Type: "integer", JSONPath: path} }
func date(name, path string) column   { return column{Name: name, Type: "date", JSONPath: path} }

// builtinColumns stand in for those that a cluster computes in code.
var builtinColumns = map[string][]column{
	"deployments.apps": {
		number("Desired", ".spec.replicas"), number("Ready", ".status.readyReplicas"),
		number("Up-to-date", ".status.updatedReplicas"), number("Available", ".status.availableReplicas"),
	},
	"statefulsets.apps": {number("Desired", ".spec.replicas"), number("Ready", ".status.readyReplicas")},
	"replicasets.apps":  {number("Desired", ".spec.replicas"), number("Ready", ".status.readyReplicas")},
	"daemonsets.apps":   {number("Desired", ".status.desiredNumberScheduled"), number("Ready", ".status.numberReady")},
	"jobs.batch": {
		number("Active", ".status.active"), number("Succeeded", ".status.succeeded"), number("Failed", ".status.failed"),
	},
	"cronjobs.batch": {
		text("Schedule", ".spec.schedule"), {Name: "Suspend", Type: "boolean", JSONPath: ".spec.suspend"},
		date("Last Schedule", ".status.lastScheduleTime"),
	},
	"services": {
		text("Type", ".spec.type"), text("External-IP", ".status.loadBalancer.ingress[0].ip"), number("Port", ".spec.ports[0].port"),
	},
	"persistentvolumeclaims": {
		text("Status", ".status.phase"), text("Capacity", ".status.capacity.storage"), text("StorageClass", ".spec.storageClassName"),
	},
	"ingresses.networking.k8s.io": {
		text("Class", ".spec.ingressClassName"), text("Host", ".spec.rules[0].host"), text("Address", ".status.loadBalancer.ingress[0].ip"),
	},
	"networkpolicies.networking.k8s.io": {text("Pod-Selector", ".spec.podSelector.matchLabels")},
	"horizontalpodautoscalers.autoscaling": {
		text("Reference", ".spec.scaleTargetRef.name"), number("MinPods", ".spec.minReplicas"),
		number("MaxPods", ".spec.maxReplicas"), number("Replicas", ".status.currentReplicas"),
	},
	"poddisruptionbudgets.policy": {
		text("Min Available", ".spec.minAvailable"), text("Max Unavailable", ".spec.maxUnavailable"),
		number("Allowed Disruptions", ".status.disruptionsAllowed"),
	},
}

// builtinDefaults holds, by path, the defaults without which "kubectl describe"
// crashes or "kubectl rollout status" refuses. Each is just what a cluster would
// fill in.
var builtinDefaults = map[string]map[string]string{
	"deployments.apps": {"spec.replicas": `1`},
	"replicasets.apps": {"spec.replicas": `1`},
	"daemonsets.apps":  {"spec.updateStrategy": `{"type":"RollingUpdate"}`},
	"statefulsets.apps": {
		"spec.replicas": `1`,
		// A cluster sets the partition only if it also sets the type.
		"spec.updateStrategy": `{"rollingUpdate":{"partition":0},"type":"RollingUpdate"}`,
	},
}

// curate adds what Landfall knows of Kubernetes' own kinds.
func curate(definition *Definition) {
	resource := schema.GroupResource{Group: definition.Group, Resource: definition.Names.Plural}.String()
	version := &definition.Versions[0]
	if columns, found := builtinColumns[resource]; found {
		version.AdditionalPrinterColumns = append(slices.Clone(columns), date("Age", ".metadata.creationTimestamp"))
	}
	for path, value := range builtinDefaults[resource] {
		setDefault(version.Schema.OpenAPIV3Schema.Properties, path, value)
	}
}

func setDefault(fields map[string]props, path, value string) {
	name, rest, nested := strings.Cut(path, ".")
	field, found := fields[name]
	switch {
	case nested:
		setDefault(field.Properties, rest, value)
	case found:
		field.Default = &apiextensionsv1.JSON{Raw: []byte(value)}
		fields[name] = field
	}
}
