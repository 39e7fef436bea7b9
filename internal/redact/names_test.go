package redact_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/redact"
)

func TestOthersOriginalNamesAreHidden(t *testing.T) {
	scrubber := redact.New(redact.Scope{
		Object:     &unstructured.Unstructured{Object: map[string]any{"image": "fund/teller:1"}},
		Renames:    map[string]string{"shop": "shop"},
		IsAnothers: func(namespace string) bool { return namespace == "bank" || namespace == "fund" },
	})
	for text, want := range map[string]string{
		"already defined in ingress bank/web.v2.":   "already defined in ingress [hidden].",
		"conflicts with Ingress/bank/web":           "conflicts with Ingress/[hidden]",
		`used in the namespace "bank", not in shop`: `used in the namespace "[hidden]", not in shop`,
		"see /namespaces/bank":                      "see /namespaces/[hidden]",
		"shop/web in the namespace shop":            "shop/web in the namespace shop",
		"the bank of a river, or banks/web":         "the bank of a river, or banks/web",
		"cannot pull fund/teller:1":                 "cannot pull fund/teller:1",
	} {
		if got := scrubber.Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
