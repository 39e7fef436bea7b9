package setup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestResourceChanges(t *testing.T) {
	served := func(group, name string, shortNames ...string) openapi.Resource {
		return openapi.Resource{APIResource: metav1.APIResource{Group: group, Name: name, ShortNames: shortNames, Namespaced: true, Verbs: syncVerbs()}}
	}
	r := resolver{
		cluster: openapi.Catalog{
			served("", "services", "svc"), served("apps", "deployments", "deploy"), served("apps", "daemonsets", "ds"),
			served("serving.knative.dev", "services"), served("a.example.com", "routes"), served("b.example.com", "routes"),
		},
		// The cluster no longer has its CustomResourceDefinition.
		imported: []provider.Kind{{Group: "example.com", Resource: "widgets", Kind: "Widget"}},
	}
	change := func(present, flag string) (string, error) {
		changes, err := ParseResourceChanges(strings.FieldsFunc(flag, func(r rune) bool { return r == ',' }))
		if err != nil {
			return "", err
		}
		resources, err := r.apply(changes, strings.Split(present, ","))
		var names []string
		for _, resource := range resources {
			names = append(names, resource.String())
		}
		return strings.Join(names, ","), err
	}

	const usual = "deployments.apps,services"
	for reason, test := range map[string]struct{ present, flag, want, wantErr string }{
		"no flag keeps the list":          {present: usual, want: usual},
		"plain names replace it":          {present: usual, flag: "ds,svc", want: "daemonsets.apps,services"},
		"an addition goes last":           {present: usual, flag: "+ds", want: usual + ",daemonsets.apps"},
		"adding and removing":             {present: usual, flag: "+daemonsets, -deploy", want: "services,daemonsets.apps"},
		"a trailing minus removes":        {present: usual, flag: "svc-", want: "deployments.apps"},
		"the last kind can be exchanged":  {present: "services", flag: "-svc,+ds", want: "daemonsets.apps"},
		"a kind whose definition is gone": {present: "widgets.example.com,services", flag: "-Widget", want: "services"},
		"a core kind beside its namesake": {present: "services.serving.knative.dev,services", flag: "-services", want: "services.serving.knative.dev"},
		"the present one of two groups":   {present: "routes.b.example.com,services", flag: "-routes", want: "services"},
		"a group tells namesakes apart":   {present: "routes.a.example.com,routes.b.example.com", flag: "-routes.a.example.com", want: "routes.b.example.com"},

		"both of two groups are present": {present: "routes.a.example.com,routes.b.example.com", flag: "-routes", wantErr: "can mean routes.a.example.com or routes.b.example.com"},
		"plain names among changes":      {present: usual, flag: "+ds,secrets", wantErr: "write +secrets"},
		"removing an unknown kind":       {present: usual, flag: "-deploymnets", wantErr: `cannot remove "deploymnets"`},
		"adding an unknown kind":         {present: usual, flag: "+gadgets", wantErr: `no resource "gadgets"`},
		"removing every kind":            {present: usual, flag: "-deploy,-svc", wantErr: "no kind to sync"},
		"adding and removing one kind":   {present: usual, flag: "+ds,-daemonsets.apps", wantErr: "both adds and removes daemonsets.apps"},
		"a sign alone":                   {present: usual, flag: "-", wantErr: "names no kind"},
		"two signs":                      {present: usual, flag: "+ds-", wantErr: "names no kind"},
	} {
		t.Run(reason, func(t *testing.T) {
			got, err := change(test.present, test.flag)
			if test.wantErr != "" {
				if err == nil || !strings.Contains(err.Error(), test.wantErr) {
					t.Errorf("got %q and the error %v, want an error with %q", got, err, test.wantErr)
				}
				return
			}
			again, errAgain := change(got, test.flag)
			if diff := cmp.Diff([]string{test.want, test.want}, []string{got, again}); diff != "" || err != nil || errAgain != nil {
				t.Errorf("two runs gave the errors %v and %v, and (-want +got):\n%s", err, errAgain, diff)
			}
		})
	}

	t.Run("a default kind that no cluster has can be left out", func(t *testing.T) {
		if got, err := change("ingresses.networking.k8s.io,services", "-ingresses"); got != "services" || err != nil {
			t.Errorf("got %q and the error %v, want services", got, err)
		}
	})
}
