package openapi

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

func TestMerge(t *testing.T) {
	for reason, test := range map[string]struct{ a, b, want string }{
		"fields add up": {
			`{type: object, properties: {a: {type: string}}}`, `{type: object, properties: {b: {type: integer}}}`,
			`{type: object, properties: {a: {type: string}, b: {type: integer}}}`,
		},
		"conflicting types take anything": {`{type: string}`, `{type: integer}`, `{` + unknown + `}`},
		"a map and a struct take anything": {
			`{type: object, additionalProperties: {type: string}}`, `{type: object, properties: {a: {type: string}}}`, `{` + unknown + `}`,
		},
		"lists keyed differently become atomic": {
			`{` + portList + `, ` + byPort + `}`, `{` + portList + `, x-kubernetes-patch-merge-key: port}`, wholeList,
		},
		"the fuller description stays": {
			`{type: string, description: Z.}`, `{type: string, description: A name.}`, `{type: string, description: A name.}`,
		},
	} {
		t.Run(reason, func(t *testing.T) {
			checkField(t, Merge(withSpec(t, test.a), withSpec(t, test.b)), "spec", test.want)
		})
	}
}

func TestMergeLaws(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Siblings of one shape reach the merging of lists and keys, which unrelated schemas seldom do.
		shape := random.Uint64()
		draw := func() *Definition {
			g := generator{shape: rand.New(rand.NewPCG(shape, 0)), drift: random}
			resource := resourceOf("example.com", "things")
			resource.HasStatus, resource.HasScale = g.pick(2) == 0, g.pick(2) == 0
			resource.ShortNames = []string{"x", "y"}[:g.pick(3)]
			return define(t, resource, "{spec: "+encode(t, g.node(3))+"}", nil)
		}
		a, b, c := draw(), draw(), draw()
		before, merged := encode(t, a), Merge(a, b)
		for law, sides := range map[string][2]*Definition{
			"commutative":             {merged, Merge(b, a)},
			"idempotent":              {a, Merge(a, a)},
			"associative":             {Merge(merged, c), Merge(a, Merge(b, c))},
			"unchanged by a new join": {merged, Merge(merged, a)},
		} {
			if left, right := encode(t, sides[0]), encode(t, sides[1]); left != right {
				t.Fatalf("seed %d: not %s:\n%s\n%s", seed, law, left, right)
			}
		}
		if encode(t, a) != before {
			t.Fatalf("seed %d: Merge changed its argument", seed)
		}
		for _, definition := range []*Definition{a, merged} {
			if err := validateStructural(definition); err != nil {
				t.Fatalf("seed %d: %v in %s", seed, err, encode(t, definition))
			}
		}
		if !keepsFields(merged.Versions[0].Schema.OpenAPIV3Schema, a.Versions[0].Schema.OpenAPIV3Schema) {
			t.Fatalf("seed %d: %s prunes a field of %s", seed, encode(t, merged), before)
		}
	}
}

// generator follows its shape, but for a choice here and there.
type generator struct{ shape, drift *rand.Rand }

func (g generator) pick(n int) int {
	choice := g.shape.IntN(n)
	if g.drift.IntN(12) == 0 {
		return g.drift.IntN(n)
	}
	return choice
}

func (g generator) node(depth int) *node {
	n := &node{Description: []string{"", "a", "b"}[g.pick(3)], Nullable: g.pick(8) == 0}
	kinds := 8
	if depth == 0 {
		kinds = 4
	}
	switch kind := g.pick(kinds); kind {
	case 0, 1, 2:
		n.Type = []string{"string", "integer", ""}[kind]
		n.Default = []*apiextensionsv1.JSON{nil, {Raw: []byte(`1`)}, {Raw: []byte(`2`)}}[g.pick(3)]
	case 3:
		n.IntOrString = true
	case 4:
		n.Type, n.Values = typeObject, g.node(depth-1)
	case 5:
		return g.object(depth)
	case 6:
		n.Type, n.ListType, n.Items = typeArray, []string{mergeAtomic, mergeSet}[g.pick(2)], g.node(depth-1)
	case 7:
		n.Type, n.ListType, n.Items = typeArray, mergeMap, g.object(1)
		n.ListMapKeys = []string{"a", "b"}[:1+g.pick(2)]
	}
	return n
}

func (g generator) object(depth int) *node {
	n := &node{Type: typeObject, Properties: map[string]*node{}, PreserveUnknown: g.pick(4) == 0, MapType: []string{"", mergeAtomic}[g.pick(2)]}
	for _, name := range []string{"a", "b", "c"} {
		if child := g.node(depth - 1); g.pick(5) > 0 {
			n.Properties[name] = child
		}
		if g.pick(2) == 0 {
			n.Required = append(n.Required, name)
		}
	}
	return n
}

// keepsFields reports whether wide has a place for every field that narrow names.
func keepsFields(wide, narrow *props) bool {
	switch {
	case wide.Type == "" && wide.XPreserveUnknownFields != nil:
		return true
	case wide.Type != narrow.Type, narrow.XPreserveUnknownFields != nil && wide.XPreserveUnknownFields == nil:
		return false
	case narrow.Items != nil:
		return keepsFields(wide.Items.Schema, narrow.Items.Schema)
	case narrow.AdditionalProperties != nil:
		return keepsFields(wide.AdditionalProperties.Schema, narrow.AdditionalProperties.Schema)
	}
	for name, field := range narrow.Properties {
		if twin, found := wide.Properties[name]; !found || !keepsFields(&twin, &field) {
			return false
		}
	}
	return true
}

func validateStructural(definition *Definition) error {
	var internal apiextensions.JSONSchemaProps
	root := definition.Versions[0].Schema.OpenAPIV3Schema
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, &internal, nil); err != nil {
		return err
	}
	schema, err := structural.NewStructural(&internal)
	if err != nil {
		return err
	}
	return structural.ValidateStructural(nil, schema).ToAggregate()
}

// encode gives what a schema's name is hashed from.
func encode[T any](t *testing.T, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
