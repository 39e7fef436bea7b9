package openapi

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

// Merge returns a definition that holds the objects of both, which must be of
// one kind and version. It is commutative, associative and idempotent, so neither
// the order in which clusters join nor a second join changes the result.
func Merge(a, b *Definition) *Definition {
	merged, other := a.DeepCopy(), b.DeepCopy()
	merged.Names.ShortNames = union(a.Names.ShortNames, b.Names.ShortNames)
	merged.Names.Categories = union(a.Names.Categories, b.Names.Categories)

	into, from := &merged.Versions[0], &other.Versions[0]
	into.Schema.OpenAPIV3Schema = new(mergeSchemas(into.Schema.OpenAPIV3Schema, from.Schema.OpenAPIV3Schema))
	into.Subresources.Status = fuller(into.Subresources.Status, from.Subresources.Status)
	into.Subresources.Scale = fuller(into.Subresources.Scale, from.Subresources.Scale)
	into.AdditionalPrinterColumns = fuller(into.AdditionalPrinterColumns, from.AdditionalPrinterColumns)
	adaptBuiltin(merged)
	return merged
}

// Widens reports whether a definition that Merge made from an earlier one holds more
// than the earlier one does. Nulls and defaults do not count: an object that is
// read without them makes the same copy.
func Widens(earlier, merged *Definition) bool {
	return !equality.Semantic.DeepEqual(Merge(earlier, earlier), merged)
}

func mergeSchemas(a, b *props) props {
	var out props
	switch {
	case a.Type != b.Type, a.XIntOrString != b.XIntOrString, (a.AdditionalProperties == nil) != (b.AdditionalProperties == nil):
		out = anything()
	case a.Type == typeObject:
		out = mergeObjects(a, b)
	case a.Type == typeArray:
		listType := ptr.Deref(a.XListType, mergeAtomic)
		if listType != ptr.Deref(b.XListType, mergeAtomic) || !slices.Equal(a.XListMapKeys, b.XListMapKeys) {
			listType = mergeAtomic
		}
		out = listOf(mergeSchemas(a.Items.Schema, b.Items.Schema), listType, a.XListMapKeys)
	default:
		out = props{Type: a.Type, XIntOrString: a.XIntOrString, XPreserveUnknownFields: a.XPreserveUnknownFields}
	}
	out.Description = fuller(a.Description, b.Description)
	out.Nullable = a.Nullable || b.Nullable
	if reflect.DeepEqual(a.Default, b.Default) {
		out.Default = a.Default
	}
	return out
}

func mergeObjects(a, b *props) props {
	out := props{Type: typeObject, XPreserveUnknownFields: fuller(a.XPreserveUnknownFields, b.XPreserveUnknownFields)}
	if a.XMapType != nil && b.XMapType != nil {
		out.XMapType = a.XMapType
	}
	if a.AdditionalProperties != nil {
		values := mergeSchemas(a.AdditionalProperties.Schema, b.AdditionalProperties.Schema)
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &values}
	}
	out.Properties = maps.Clone(a.Properties)
	for name, field := range b.Properties {
		if twin, found := a.Properties[name]; found {
			field = mergeSchemas(&twin, &field)
		}
		setField(&out, name, field)
	}
	for _, name := range a.Required {
		if slices.Contains(b.Required, name) {
			out.Required = append(out.Required, name)
		}
	}
	return out
}

// fuller picks one of two values that cannot be combined, by an order that does
// not depend on which came first: one that is set, then the longer, then the later.
func fuller[T any](a, b T) T {
	encode := func(value T) string {
		if reflect.ValueOf(&value).Elem().IsZero() {
			return ""
		}
		encoded, _ := json.Marshal(value) //nolint:errchkjson // The values were read from JSON.
		return string(encoded)
	}
	if x, y := encode(a), encode(b); len(x) > len(y) || len(x) == len(y) && x > y {
		return a
	}
	return b
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
