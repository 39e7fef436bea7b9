package kcp

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestSealOutlivesOnlyKcpsOwnWrites(t *testing.T) {
	sealed := []Claim{{GroupResource: schema.GroupResource{Resource: "secrets"}}, {GroupResource: schema.GroupResource{Resource: "configmaps"}}}
	both := []any{map[string]any{"resource": "configmaps"}, map[string]any{"resource": "secrets"}}
	owner := func(field string) any { return map[string]any{"fieldsV1": map[string]any{field: map[string]any{}}} }
	for reason, test := range map[string]struct {
		generation       int64
		claims, managers []any
		want             bool
	}{
		"untouched":          {1, both, nil, true},
		"labelled by kcp":    {3, both, []any{owner("f:spec"), owner("f:status")}, true},
		"edited and undone":  {3, both, []any{owner("f:spec"), owner("f:spec")}, false},
		"a claim removed":    {2, both[:1], []any{owner("f:spec")}, false},
		"ownership is wiped": {2, both, nil, false},
	} {
		binding := &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"generation": test.generation, "managedFields": test.managers},
			"spec":     map[string]any{"permissionClaims": test.claims},
		}}
		binding.SetAnnotations(seal(1, sealed))
		if got := BindingFrom(binding).Sealed; got != test.want {
			t.Errorf("%s: Sealed is %t", reason, got)
		}
	}
}

func TestNoSealOutlivesRelabelling(t *testing.T) {
	for reason, test := range map[string]struct {
		readAs, createdWith string
		verbs               []any
		want                bool
	}{
		"old kcp":                            {readAs: "v1alpha1", createdWith: "v1alpha1", want: true},
		"upgraded":                           {readAs: "v1alpha2", createdWith: "v1alpha1", verbs: []any{"*"}},
		"upgraded, and its verbs narrowed":   {readAs: "v1alpha2", createdWith: "v1alpha1", verbs: []any{"get"}},
		"made anew, of a converted export":   {readAs: "v1alpha2", createdWith: "v1alpha2", verbs: []any{"*"}, want: true},
		"an older hub's, upgraded":           {readAs: "v1alpha2", verbs: []any{"*"}},
		"an older hub's, made on recent kcp": {readAs: "v1alpha2", verbs: []any{"get"}, want: true},
	} {
		binding := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apis.kcp.io/" + test.readAs,
			"metadata":   map[string]any{"generation": int64(1)},
			"spec":       map[string]any{"permissionClaims": []any{map[string]any{"resource": "secrets", "verbs": test.verbs}}},
		}}
		annotations := seal(1, nil)
		if test.createdWith != "" {
			annotations[createdWithAnnotation] = test.createdWith
		}
		binding.SetAnnotations(annotations)
		if got := BindingFrom(binding).Sealed; got != test.want {
			t.Errorf("%s: Sealed is %t", reason, got)
		}
	}
}
