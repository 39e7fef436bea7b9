package kcp

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var secrets = schema.GroupResource{Resource: "secrets"}

func TestABindingAllowsTheVerbsThatItsExportNamesToo(t *testing.T) {
	type result struct {
		Accepts bool
		Answer  []string
	}
	for reason, test := range map[string]struct {
		answered, offered []any
		want              result
	}{
		"v1alpha1":                          {want: result{true, []string{"get"}}},
		"the same verbs":                    {[]any{"get"}, []any{"get"}, result{true, []string{"get"}}},
		"kcp has not read the export yet":   {[]any{"get"}, nil, result{true, []string{"get"}}},
		"too few verbs":                     {[]any{"list"}, []any{"get", "list"}, result{false, []string{"get"}}},
		"both converted":                    {[]any{"*"}, []any{"*"}, result{true, []string{"*"}}},
		"a new binding, a converted export": {[]any{"get"}, []any{"*"}, result{false, []string{"*"}}},
		"a converted binding, a new export": {[]any{"*"}, []any{"get"}, result{false, []string{"get"}}},
		"an export for both":                {[]any{"*"}, []any{"get", "*"}, result{true, []string{"get"}}},
	} {
		binding := BindingFrom(&unstructured.Unstructured{Object: map[string]any{
			"spec":   map[string]any{"permissionClaims": []any{map[string]any{"resource": "secrets", "state": "Accepted", "all": true, "verbs": test.answered}}},
			"status": map[string]any{"exportPermissionClaims": []any{map[string]any{"resource": "secrets", "verbs": test.offered}}},
		}})
		claim := Claim{GroupResource: secrets, Verbs: []string{"get"}}
		if diff := cmp.Diff(test.want, result{binding.Accepts(claim), binding.inOfferedVerbs([]Claim{claim})[0].Verbs}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

func TestKeepAnyVerb(t *testing.T) {
	claims := func(verbs ...string) []Claim { return []Claim{{GroupResource: secrets, Verbs: verbs}} }
	for reason, test := range map[string]struct{ before, want []Claim }{
		"a new export":    {nil, claims("get")},
		"other verbs":     {claims("list"), claims("get")},
		"converted":       {claims("*"), claims("get", "*")},
		"installed again": {claims("get", "*"), claims("get", "*")},
	} {
		if diff := cmp.Diff(test.want, KeepAnyVerb(claims("get"), test.before)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}
