package provider

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// KindsAnnotation lists the imported kinds, as JSON. It is on the workload
// export for the hub, and on each target's export for its syncer, so each sees a
// kind together with the schema or claim that serves it.
const KindsAnnotation = "workload.kcp.io/kinds"

// PlaceholderCategory marks, in discovery, the kinds that the workload export
// serves for mirrors, and that are not synced.
const PlaceholderCategory = "landfall-placeholders"

// Kind is a namespaced kind that can be synced.
type Kind struct {
	Group    string `json:"group,omitempty"`
	Version  string `json:"version"`
	Resource string `json:"resource"`
	Kind     string `json:"kind"`
	// HasStatus is true if the kind has a status subresource.
	HasStatus bool `json:"hasStatus,omitempty"`
	// HasConditions is true if its status has a list of conditions.
	HasConditions bool `json:"hasConditions,omitempty"`
	// Revised is true once its schema has changed. kcp can serve a wildcard watch by
	// any earlier schema, which silently drops the fields added since.
	Revised bool `json:"revised,omitempty"`
}

// GroupKind returns the kind's group and kind.
func (k Kind) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// GroupResource returns the kind's group and resource.
func (k Kind) GroupResource() schema.GroupResource { return k.GroupVersionResource().GroupResource() }

// GroupVersionKind returns the kind's group, version and kind.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	return k.GroupKind().WithVersion(k.Version)
}

// GroupVersionResource returns the kind's group, version and resource.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Resource}
}

// NativeKinds returns the synced kinds that kcp serves itself. They are reached
// through claims, and need no schema.
func NativeKinds() []Kind {
	return []Kind{
		{Version: "v1", Resource: "configmaps", Kind: "ConfigMap"},
		{Version: "v1", Resource: "secrets", Kind: "Secret"},
		{Version: "v1", Resource: "serviceaccounts", Kind: "ServiceAccount"},
	}
}

// The kinds that syncers mirror from their clusters.
var (
	Pods        = Kind{Version: "v1", Resource: "pods", Kind: "Pod"}
	ReplicaSets = Kind{Group: "apps", Version: "v1", Resource: "replicasets", Kind: "ReplicaSet"}
)

// MirroredKinds returns those of them that are not imported. The workload export serves them all the same.
func MirroredKinds(imported []Kind) []Kind {
	return slices.DeleteFunc([]Kind{Pods, ReplicaSets}, func(kind Kind) bool {
		return slices.ContainsFunc(imported, func(other Kind) bool { return other.GroupResource() == kind.GroupResource() })
	})
}

// ImportedKinds reads KindsAnnotation from an export's annotations.
func ImportedKinds(annotations map[string]string) ([]Kind, error) {
	value, found := annotations[KindsAnnotation]
	if !found {
		return nil, nil
	}
	var kinds []Kind
	if err := json.Unmarshal([]byte(value), &kinds); err != nil {
		return nil, fmt.Errorf("reading the annotation %s: %w", KindsAnnotation, err)
	}
	return kinds, nil
}
