package openapi

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// allowNulls makes the schema of a built-in kind take a null wherever a cluster
// does. Templates write one for each key that has no value, and a custom resource
// would refuse it in a server-side apply or a patched list.
//
// A field with a default stays as it is: kcp then puts the default in place of a
// null, and it would not do so for one that it may store.
func allowNulls(root *props) {
	for name, field := range root.Properties {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
			root.Properties[name] = nullable(field)
		}
	}
}

func nullable(schema props) props {
	schema.Nullable = schema.Default == nil
	for name, field := range schema.Properties {
		if !slices.Contains(schema.Required, name) { // Only the keys of a list's items are required.
			schema.Properties[name] = nullable(field)
		}
	}
	if items := schema.Items; items != nil {
		*items.Schema = nullable(*items.Schema)
		items.Schema.Nullable = *schema.XListType == mergeAtomic
	}
	if values := schema.AdditionalProperties; values != nil {
		// A cluster keeps the key of a map, with its type's zero value. Quantities have no type.
		if zero, found := map[string]string{"string": `""`, "": `"0"`}[values.Schema.Type]; found {
			values.Schema.Default = &apiextensionsv1.JSON{Raw: []byte(zero)}
		}
		*values.Schema = nullable(*values.Schema)
	}
	return schema
}
