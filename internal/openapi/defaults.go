package openapi

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// builtinDefaults holds, by path, the defaults that kubectl takes for granted.
// Each is just what a cluster would fill in. "kubectl describe" crashes without
// replicas, even if the whole spec is missing; "kubectl rollout status" refuses
// without a strategy; and "kubectl get" cannot read a Service without a type.
var builtinDefaults = map[string]map[string]string{
	"deployments.apps": {"spec": `{}`, "spec.replicas": `1`},
	"replicasets.apps": {"spec": `{}`, "spec.replicas": `1`},
	"daemonsets.apps":  {"spec.updateStrategy": `{"type":"RollingUpdate"}`},
	"statefulsets.apps": {
		"spec":          `{}`,
		"spec.replicas": `1`,
		// A cluster sets the partition only if it also sets the type.
		"spec.updateStrategy": `{"rollingUpdate":{"partition":0},"type":"RollingUpdate"}`,
	},
	"services": {"spec.type": `"ClusterIP"`},
}

func addDefaults(definition *Definition) {
	resource := schema.GroupResource{Group: definition.Group, Resource: definition.Names.Plural}
	for path, value := range builtinDefaults[resource.String()] {
		setDefault(definition.Versions[0].Schema.OpenAPIV3Schema.Properties, path, value)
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
