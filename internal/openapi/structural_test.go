package openapi

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/provider"
)

const types = `
components:
  schemas:
    Quantity: {description: An amount., oneOf: [{type: string}, {type: number}]}
    IntOrString: {format: int-or-string, oneOf: [{type: integer}, {type: string}]}
    Raw: {type: object}
    Tree: {type: object, properties: {left: {$ref: "#/components/schemas/Tree"}}}
    Port:
      type: object
      required: [port, name]
      properties:
        port: {type: integer, default: 0}
        protocol: {type: string, default: TCP}
        name: {type: string, default: ""}
    Kind:
      type: object
      x-kubernetes-group-version-kind: [{group: %s, version: v1, kind: Thing}]
      properties: %s
`

func resourceOf(group, plural string) Resource {
	return Resource{APIResource: metav1.APIResource{Group: group, Version: "v1", Name: plural, Kind: "Thing"}}
}

// define imports a kind whose top-level fields are given in YAML's flow style.
func define(t *testing.T, resource Resource, fields string, custom *apiextensionsv1.CustomResourceDefinition) *Definition {
	t.Helper()
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, types, resource.Group, fields))
	if err != nil {
		t.Fatal(err)
	}
	document, err := Parse(encoded)
	if err != nil {
		t.Fatal(err)
	}
	definition, err := document.Define(resource, custom)
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func withSpec(t *testing.T, spec string) *Definition {
	t.Helper()
	return define(t, resourceOf("example.com", "things"), "{spec: "+spec+"}", nil)
}

func checkField(t *testing.T, definition *Definition, name, want string) {
	t.Helper()
	var wanted props
	if err := yaml.UnmarshalStrict([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wanted, definition.Versions[0].Schema.OpenAPIV3Schema.Properties[name]); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

const (
	unknown   = `x-kubernetes-preserve-unknown-fields: true`
	portList  = `type: array, items: {$ref: "#/components/schemas/Port"}`
	byPort    = `x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [port, protocol]`
	wholeList = `{type: array, x-kubernetes-list-type: atomic,
		items: {type: object, properties: {port: {type: integer}, protocol: {type: string}, name: {type: string}}}}`
)

func TestDefineConvertsFields(t *testing.T) {
	for reason, test := range map[string]struct{ published, want string }{
		"validation is the cluster's job": {
			`{type: object, required: [a], x-kubernetes-validations: [{rule: "false"}],
			  properties: {a: {type: string, enum: [x], pattern: x, maxLength: 1, format: date-time, default: x}}}`,
			`{type: object, properties: {a: {type: string}}}`,
		},
		"a quantity can be a fraction": {`{$ref: "#/components/schemas/Quantity"}`, `{description: An amount., ` + unknown + `}`},
		"a field's description wins over its type's": {
			`{description: CPU., allOf: [{$ref: "#/components/schemas/Quantity"}]}`, `{description: CPU., ` + unknown + `}`,
		},
		"built-in int-or-string": {`{$ref: "#/components/schemas/IntOrString"}`, `{x-kubernetes-int-or-string: true}`},
		"custom int-or-string": {
			`{x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}]}`, `{x-kubernetes-int-or-string: true}`,
		},
		"a raw extension keeps its content": {`{$ref: "#/components/schemas/Raw"}`, `{type: object, ` + unknown + `}`},
		"recursion ends in anything":        {`{$ref: "#/components/schemas/Tree"}`, `{type: object, properties: {left: {` + unknown + `}}}`},
		"a dangling reference is anything":  {`{$ref: "#/components/schemas/Missing"}`, `{` + unknown + `}`},
		"a map of anything":                 {`{type: object, additionalProperties: true}`, `{type: object, additionalProperties: {` + unknown + `}}`},
		"only keys stay required or defaulted": {
			`{` + portList + `, ` + byPort + `}`,
			`{type: array, ` + byPort + `, items: {type: object, required: [port],
			  properties: {port: {type: integer}, protocol: {type: string, default: TCP}, name: {type: string}}}}`,
		},
		"a patch merge key stands in for a list type": {
			`{` + portList + `, x-kubernetes-patch-merge-key: name}`,
			`{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name],
			  properties: {port: {type: integer}, protocol: {type: string}, name: {type: string}}}}`,
		},
		"a missing key makes a list atomic": {
			`{` + portList + `, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [protocol, absent]}`, wholeList,
		},
		"a set of objects is atomic": {`{` + portList + `, x-kubernetes-list-type: set}`, wholeList},
	} {
		t.Run(reason, func(t *testing.T) { checkField(t, withSpec(t, test.published), "spec", test.want) })
	}
}

func TestStatusTakesWhateverTheClusterReports(t *testing.T) {
	resource := resourceOf("example.com", "things")
	resource.HasStatus = true
	definition := define(t, resource, `{status: {type: object, properties: {conditions: {`+portList+`, `+byPort+`}}}}`, nil)

	checkField(t, definition, "status", `{type: object, properties: {conditions: `+wholeList+`}}`)
	want := provider.Kind{Group: "example.com", Version: "v1", Resource: "things", Kind: "Thing", HasStatus: true, HasConditions: true}
	if got := KindOf(definition); got != want {
		t.Errorf("KindOf = %+v, want %+v", got, want)
	}
}

func TestBuiltinDefaultsSurviveAMergeWithAnOlderImport(t *testing.T) {
	const want = `{type: object, default: {}, properties: {replicas: {type: integer, default: 1}}}`
	current := define(t, resourceOf("apps", "deployments"), `{spec: {type: object, properties: {replicas: {type: integer}}}}`, nil)
	checkField(t, current, "spec", want)

	older := current.DeepCopy()
	older.Versions[0].Schema = withSpec(t, `{type: object, properties: {replicas: {type: integer}}}`).Versions[0].Schema
	checkField(t, Merge(older, current), "spec", want)
}

func TestBuiltinKindsTakeNulls(t *testing.T) {
	const null = `nullable: true`
	for reason, test := range map[string]struct{ published, want string }{
		"every field": {
			`{type: object, properties: {a: {type: string}}}`,
			`{type: object, ` + null + `, properties: {a: {type: string, ` + null + `}}}`,
		},
		"but not the items or keys of a list that merges": {
			`{` + portList + `, ` + byPort + `}`,
			`{type: array, ` + null + `, ` + byPort + `, items: {type: object, required: [port],
			  properties: {port: {type: integer}, protocol: {type: string, default: TCP}, name: {type: string, ` + null + `}}}}`,
		},
		"the items of an atomic list": {
			`{type: array, items: {type: string}}`,
			`{type: array, ` + null + `, x-kubernetes-list-type: atomic, items: {type: string, ` + null + `}}`,
		},
		"a map's text is empty": {
			`{type: object, additionalProperties: {type: string}}`,
			`{type: object, ` + null + `, additionalProperties: {type: string, default: ""}}`,
		},
		"a map's quantity is zero": {
			`{type: object, additionalProperties: {$ref: "#/components/schemas/Quantity"}}`,
			`{type: object, ` + null + `, additionalProperties: {description: An amount., default: "0", ` + unknown + `}}`,
		},
		"a default takes a null's place, at any depth": {
			`{type: array, items: {type: object, properties: {grpc: {type: object, properties: {service: {type: string}}}}}}`,
			`{type: array, ` + null + `, x-kubernetes-list-type: atomic, items: {type: object, ` + null + `,
			  properties: {grpc: {type: object, ` + null + `, properties: {service: {type: string, default: ""}}}}}}`,
		},
	} {
		t.Run(reason, func(t *testing.T) {
			resource := resourceOf("batch", "things")
			current := define(t, resource, "{spec: "+test.published+"}", nil)
			checkField(t, current, "spec", test.want)

			// A custom kind is imported with no nulls, as every kind once was.
			older := current.DeepCopy()
			older.Versions[0].Schema = withSpec(t, test.published).Versions[0].Schema
			merged := Merge(older, current)
			checkField(t, merged, "spec", test.want)
			if Widens(older, merged) || Widens(merged, Merge(merged, current)) {
				t.Error("nulls and defaults count as a wider schema")
			}
			if wider := define(t, resource, "{spec: "+test.published+", more: {type: string}}", nil); !Widens(older, Merge(older, wider)) {
				t.Error("a new field does not count as a wider schema")
			}
		})
	}
}

func TestCustomKindShowsAStatusThatHasNoSubresource(t *testing.T) {
	for fields, want := range map[string]bool{
		`{spec: {type: object}, status: {type: object}}`: true,
		`{}`:                     true,
		`{spec: {type: object}}`: false,
	} {
		definition := define(t, resourceOf("example.com", "things"), fields, &apiextensionsv1.CustomResourceDefinition{})
		if got := KindOf(definition).HasStatus; got != want {
			t.Errorf("%s: HasStatus is %t", fields, got)
		}
	}
}

func TestCustomKindKeepsItsColumnsAndScale(t *testing.T) {
	own := apiextensionsv1.CustomResourceDefinitionVersion{
		Name:                     "v1",
		AdditionalPrinterColumns: []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Size", Type: "integer", JSONPath: ".spec.size"}},
		Subresources:             &apiextensionsv1.CustomResourceSubresources{Scale: &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.size"}},
	}
	custom := &apiextensionsv1.CustomResourceDefinition{Spec: Definition{Versions: []apiextensionsv1.CustomResourceDefinitionVersion{own, {Name: "v2"}}}}
	resource := resourceOf("example.com", "things")
	resource.HasScale = true

	got := define(t, resource, "{}", custom).Versions[0]
	if diff := cmp.Diff(own.AdditionalPrinterColumns, got.AdditionalPrinterColumns) + cmp.Diff(own.Subresources.Scale, got.Subresources.Scale); diff != "" {
		t.Error(diff)
	}
}
