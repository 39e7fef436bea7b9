package openapi

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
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

// SetDefaults fills in what a workspace would in an object of one of Kubernetes' own kinds: the
// defaults above, and the one in a cluster's schemas that is a key of lists.
func SetDefaults(resource schema.GroupResource, object map[string]any) {
	setDefaults(kindDefaults[resource.String()], object, nil)
}

func setDefaults(ofKind map[string]string, object map[string]any, path []string) {
	fill := func(defaults map[string]string, parent []string) {
		for field, raw := range defaults {
			if steps := strings.Split(field, "."); slices.Equal(steps[:len(steps)-1], parent) && object[steps[len(steps)-1]] == nil {
				var value any
				_ = utiljson.Unmarshal([]byte(raw), &value) // The tables hold JSON.
				object[steps[len(steps)-1]] = value
			}
		}
	}
	fill(ofKind, path)
	fill(podDefaults, path[max(len(path)-1, 0):])
	for name, value := range object {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			fields, isObject := item.(map[string]any)
			if !isObject {
				continue
			}
			if isList && name == "ports" && fields["protocol"] == nil {
				fields["protocol"] = string(corev1.ProtocolTCP)
			}
			if name != "metadata" {
				setDefaults(ofKind, fields, append(slices.Clip(path), name))
			}
		}
	}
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
