package setup

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestResolve(t *testing.T) {
	served := func(group, name string, namespaced bool, verbs ...string) openapi.Resource {
		return openapi.Resource{APIResource: metav1.APIResource{Group: group, Name: name, Namespaced: namespaced, Verbs: verbs}}
	}
	deployments, secrets := served("apps", "deployments", true, syncVerbs()...), served("", "secrets", true, syncVerbs()...)
	roles := served("rbac.authorization.k8s.io", "roles", true, syncVerbs()...)
	r := resolver{
		cluster: openapi.Catalog{deployments, secrets, roles, served("", "nodes", false, syncVerbs()...), served("", "bindings", true, "create")},
		// The provider workspace may have bound the workload export itself.
		kcp: openapi.Catalog{secrets, roles, deployments},
		imported: []provider.Kind{
			{Group: "apps", Resource: "deployments", Kind: "Deployment"},
			{Group: "example.com", Resource: "widgets", Kind: "Widget"},
		},
	}
	for names, want := range map[string]string{
		"secrets, deployments,deployments.apps": "[secrets deployments.apps]",
		"Widget":                                "[widgets.example.com]",
		"gadgets":                               `no resource "gadgets"`,
		"secrets,nodes":                         "cluster-scoped",
		"roles":                                 "kcp serves it itself",
		"bindings":                              "cannot get it",
	} {
		resources, err := r.resolveAll(strings.Split(names, ","))
		got := fmt.Sprint(resources)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("resolving %s gave %q, want %q", names, got, want)
		}
	}
}
