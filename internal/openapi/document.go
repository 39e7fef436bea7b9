// Package openapi turns what a cluster publishes about a kind into a definition
// that kcp can serve. The cluster stays the judge of objects: a definition gives
// the shape of a kind and how its lists merge, and validates as little as it can.
package openapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Document is the OpenAPI v3 document of one group and version.
type Document struct {
	schemas map[string]*node
}

// node holds the keywords of a published schema that matter here. Those that
// only validate are left out, and so dropped.
type node struct {
	Ref         string                `json:"$ref"`
	AllOf       []*node               `json:"allOf"`
	Description string                `json:"description"`
	Type        string                `json:"type"`
	Format      string                `json:"format"`
	Nullable    bool                  `json:"nullable"`
	Default     *apiextensionsv1.JSON `json:"default"`
	Required    []string              `json:"required"`
	Properties  map[string]*node      `json:"properties"`
	Values      *node                 `json:"additionalProperties"`
	Items       *node                 `json:"items"`

	Kinds           []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	IntOrString     bool                      `json:"x-kubernetes-int-or-string"`
	PreserveUnknown bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Embedded        bool                      `json:"x-kubernetes-embedded-resource"`
	MapType         string                    `json:"x-kubernetes-map-type"`
	ListType        string                    `json:"x-kubernetes-list-type"`
	ListMapKeys     []string                  `json:"x-kubernetes-list-map-keys"`
	PatchMergeKey   string                    `json:"x-kubernetes-patch-merge-key"`
}

// UnmarshalJSON also reads the boolean that additionalProperties can be, as a
// schema that says nothing.
func (n *node) UnmarshalJSON(data []byte) error {
	if text := string(data); text == "true" || text == "false" {
		return nil
	}
	type plain node
	return json.Unmarshal(data, (*plain)(n))
}

// Parse reads a document in JSON.
func Parse(data []byte) (*Document, error) {
	var wire struct {
		Components struct {
			Schemas map[string]*node `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return nil, fmt.Errorf("reading an OpenAPI v3 document: %w", err)
	}
	return &Document{schemas: wire.Components.Schemas}, nil
}

// nameOf finds the schema of a kind.
func (d *Document) nameOf(kind schema.GroupVersionKind) (string, bool) {
	for _, name := range slices.Sorted(maps.Keys(d.schemas)) {
		if n := d.schemas[name]; n != nil && slices.Contains(n.Kinds, metav1.GroupVersionKind(kind)) {
			return name, true
		}
	}
	return "", false
}
