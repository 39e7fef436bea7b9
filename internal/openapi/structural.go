package openapi

import (
	"cmp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type props = apiextensionsv1.JSONSchemaProps

const (
	refPrefix = "#/components/schemas/"

	typeObject = "object"
	typeArray  = "array"

	mergeAtomic = "atomic"
	mergeSet    = "set"
	mergeMap    = "map"
)

// scope is where in a kind a schema stands.
type scope struct {
	// within names the schemas being expanded, which must not be entered again.
	within []string
	// status is written whole by a syncer, and must never be refused.
	status bool
}

// root returns the structural schema of the kind that a named schema describes.
func (d *Document) root(name string) *props {
	n, at := d.resolve(&node{Ref: refPrefix + name}, scope{})
	root := &props{Type: typeObject, Description: n.Description, Properties: map[string]props{}}
	if n.PreserveUnknown || len(n.Properties) == 0 || n.Values != nil {
		root.XPreserveUnknownFields = new(true)
	}
	for field, child := range n.Properties {
		at.status = field == "status"
		root.Properties[field] = d.convert(child, at)
	}
	// kcp knows metadata itself, and allows nothing more to be said of it.
	root.Properties["metadata"] = props{Type: typeObject}
	return root
}

// resolve follows references. What a field says of itself wins over what its
// type says. A missing or recursive type resolves to a node that says nothing.
func (d *Document) resolve(n *node, at scope) (node, scope) {
	if n == nil {
		return node{}, at
	}
	var target *node
	switch name := strings.TrimPrefix(n.Ref, refPrefix); {
	case name != "" && !slices.Contains(at.within, name):
		target, at.within = d.schemas[name], append(slices.Clip(at.within), name)
	case len(n.AllOf) > 0 && n.Type == "" && !n.IntOrString:
		// Beside a type of its own, allOf only validates.
		target = n.AllOf[0]
	default:
		return *n, at
	}
	resolved, at := d.resolve(target, at)
	resolved.Description = cmp.Or(n.Description, resolved.Description)
	resolved.Default = cmp.Or(n.Default, resolved.Default)
	resolved.MapType = cmp.Or(n.MapType, resolved.MapType)
	resolved.Nullable = resolved.Nullable || n.Nullable
	resolved.PreserveUnknown = resolved.PreserveUnknown || n.PreserveUnknown
	return resolved, at
}

func (d *Document) convert(source *node, at scope) props {
	n, at := d.resolve(source, at)
	var out props
	switch {
	case n.IntOrString || n.Format == "int-or-string":
		out = props{XIntOrString: true}
	case n.Type == typeObject:
		out = d.object(&n, at)
	case n.Type == typeArray:
		out = d.list(&n, at)
	case n.Type == "":
		// Quantities end here too: int-or-string would refuse "cpu: 0.5".
		out = anything()
	default:
		out = props{Type: n.Type}
	}
	out.Description, out.Nullable = n.Description, n.Nullable
	return out
}

func anything() props { return props{XPreserveUnknownFields: new(true)} }

func (d *Document) object(n *node, at scope) props {
	out := props{Type: typeObject}
	if n.MapType == mergeAtomic {
		out.XMapType = new(mergeAtomic)
	}
	if n.Values != nil && len(n.Properties) == 0 {
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(d.convert(n.Values, at))}
		return out
	}
	// An object with no known field is a RawExtension or the like.
	if n.PreserveUnknown || n.Embedded || n.Values != nil || len(n.Properties) == 0 {
		out.XPreserveUnknownFields = new(true)
	}
	for field, child := range n.Properties {
		setField(&out, field, d.convert(child, at))
	}
	return out
}

func (d *Document) list(n *node, at scope) props {
	items := d.convert(n.Items, at)
	listType, keys := n.ListType, n.ListMapKeys
	if listType == "" && n.PatchMergeKey != "" {
		listType, keys = mergeMap, []string{n.PatchMergeKey}
	}
	if at.status {
		listType = mergeAtomic
	}
	if listType == mergeMap {
		// Each key must be required or have a default.
		item, itemScope := d.resolve(n.Items, at)
		for _, key := range keys {
			field, found := items.Properties[key]
			if slices.Contains(item.Required, key) {
				items.Required = append(items.Required, key)
			} else if found {
				source, _ := d.resolve(item.Properties[key], itemScope)
				field.Default = source.Default
				items.Properties[key] = field
			}
		}
	}
	return listOf(items, listType, keys)
}

// listOf returns a list that merges as asked if its items allow that, and else an atomic one.
func listOf(items props, listType string, keys []string) props {
	unfit := func(key string) bool {
		field := items.Properties[key]
		return !isScalar(&field) || field.Default == nil && !slices.Contains(items.Required, key)
	}
	switch {
	case listType == mergeSet && isScalar(&items):
		keys = nil
	case listType == mergeMap && len(keys) > 0 && !items.Nullable && !slices.ContainsFunc(keys, unfit):
	default:
		listType, keys, items.Required = mergeAtomic, nil, nil
		for name, field := range items.Properties {
			field.Default = nil
			items.Properties[name] = field
		}
	}
	return props{
		Type:         typeArray,
		Items:        &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &items},
		XListType:    &listType,
		XListMapKeys: keys,
	}
}

func isScalar(schema *props) bool {
	return !schema.Nullable && (schema.XIntOrString || schema.Type != "" && schema.Type != typeObject && schema.Type != typeArray)
}

func setField(object *props, name string, field props) {
	if object.Properties == nil {
		object.Properties = map[string]props{}
	}
	object.Properties[name] = field
}
