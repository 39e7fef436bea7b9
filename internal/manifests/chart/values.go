package chart

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kind is the JSON schema of a value.
type kind struct {
	Type       string           `json:"type"`
	Items      *kind            `json:"items,omitempty"`
	Properties map[string]*kind `json:"properties,omitempty"`
	// Entries is the kind of a map's entries, or false for an object with no other fields than its Properties.
	Entries any `json:"additionalProperties,omitempty"`
}

var (
	aString    = kind{Type: "string"}
	anInteger  = kind{Type: "integer"}
	anObject   = kind{Type: "object"}
	stringMap  = kind{Type: "object", Entries: aString}
	stringList = kind{Type: "array", Items: &aString}
	objectList = kind{Type: "array", Items: &anObject}
)

func (k kind) zero() any {
	return map[string]any{"string": "", "integer": 0, "object": map[string]any{}, "array": []any{}}[k.Type]
}

// value is one of a chart's values.
type value struct {
	// name has dots between its levels.
	name string
	kind kind
	doc  string
	// preset is the default, or nil for an empty one.
	preset any
}

func (v value) reference() string { return ".Values." + v.name }

// encodeValues returns values.yaml.
func encodeValues(values []value) ([]byte, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	for _, v := range values {
		key, node := (*yaml.Node)(nil), root
		for level := range strings.SplitSeq(v.name, ".") {
			key, node = entry(node, level)
		}
		key.HeadComment = v.doc
		if v.preset == nil {
			v.preset = v.kind.zero()
		}
		if err := node.Encode(v.preset); err != nil {
			return nil, err
		}
	}
	out := bytes.NewBufferString("# " + Generated + "\n\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(root)
	return out.Bytes(), err
}

// entry finds or adds an entry of a mapping.
func entry(mapping *yaml.Node, name string) (key, content *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	key, content = &yaml.Node{Kind: yaml.ScalarNode, Value: name}, &yaml.Node{Kind: yaml.MappingNode}
	mapping.Content = append(mapping.Content, key, content)
	return key, content
}

// encodeSchema returns values.schema.json, by which Helm refuses a misspelt value.
func encodeSchema(values []value) ([]byte, error) {
	closed := func() *kind { return &kind{Type: "object", Properties: map[string]*kind{}, Entries: false} }
	root := closed()
	// Helm gives the first to every subchart, and a parent's condition usually reads the second.
	root.Properties["global"], root.Properties["enabled"] = &anObject, &kind{Type: "boolean"}
	for _, v := range values {
		node := root
		for level := range strings.SplitSeq(v.name, ".") {
			if node.Properties[level] == nil {
				node.Properties[level] = closed()
			}
			node = node.Properties[level]
		}
		*node = v.kind
	}
	out, err := json.MarshalIndent(root, "", "  ")
	return append(out, '\n'), err
}
