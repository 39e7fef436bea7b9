package openapi

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kindDefaults holds, by path, the defaults that kubectl takes for granted.
// Each is just what a cluster would fill in. "kubectl describe" crashes without
// replicas, even if the whole spec is missing; "kubectl rollout status" refuses
// without a strategy; and "kubectl get" cannot read a Service without a type.
var kindDefaults = map[string]map[string]string{
	"deployments.apps":       {"spec": `{}`, "spec.replicas": `1`},
	"replicasets.apps":       {"spec": `{}`, "spec.replicas": `1`},
	"replicationcontrollers": {"spec": `{}`, "spec.replicas": `1`},
	"daemonsets.apps":        {"spec.updateStrategy": `{"type":"RollingUpdate"}`, "spec.updateStrategy.type": `"RollingUpdate"`},
	"statefulsets.apps": {
		"spec":          `{}`,
		"spec.replicas": `1`,
		// A cluster sets the partition only if it also sets the type.
		"spec.updateStrategy":      `{"rollingUpdate":{"partition":0},"type":"RollingUpdate"}`,
		"spec.updateStrategy.type": `"RollingUpdate"`,
	},
	"services": {"spec.type": `"ClusterIP"`},
}

// podDefaults holds, by the end of their path, the defaults within any pod
// template without which "kubectl describe" crashes.
var podDefaults = map[string]string{
	"grpc.service":          `""`,
	"azureDisk.cachingMode": `"ReadWrite"`,
	"azureDisk.fsType":      `"ext4"`,
	"azureDisk.kind":        `"Shared"`,
	"azureDisk.readOnly":    `false`,
}

func addDefaults(definition *Definition) {
	ofKind := kindDefaults[schema.GroupResource{Group: definition.Group, Resource: definition.Names.Plural}.String()]
	visitFields(definition.Versions[0].Schema.OpenAPIV3Schema, nil, func(path []string, field *props) {
		value, found := ofKind[strings.Join(path, ".")]
		if !found {
			value, found = podDefaults[strings.Join(path[max(len(path)-2, 0):], ".")]
		}
		if found {
			field.Default = &apiextensionsv1.JSON{Raw: []byte(value)}
		}
	})
}

// visitFields lets visit change each field below a schema. Lists and maps add nothing to a path.
func visitFields(parent *props, path []string, visit func(path []string, field *props)) {
	if parent.Items != nil {
		visitFields(parent.Items.Schema, path, visit)
	}
	if parent.AdditionalProperties != nil {
		visitFields(parent.AdditionalProperties.Schema, path, visit)
	}
	for name, field := range parent.Properties {
		below := append(path, name) //nolint:gocritic // Siblings take turns in the same array.
		visit(below, &field)
		visitFields(&field, below, visit)
		parent.Properties[name] = field
	}
}
