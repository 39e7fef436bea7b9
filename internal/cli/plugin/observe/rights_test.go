package observe

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func TestFurtherWatches(t *testing.T) {
	var (
		deployments = schema.GroupKind{Group: "apps", Kind: "Deployment"}
		widgets     = schema.GroupKind{Group: "example.com", Kind: "Widget"}
		secrets     = schema.GroupKind{Kind: "Secret"}
	)
	in := func(namespace string, kinds ...schema.GroupKind) (parts []snapshot.Ref) {
		for _, kind := range kinds {
			parts = append(parts, snapshot.Ref{GroupKind: kind, Namespace: namespace})
		}
		return parts
	}
	naming := func(namespace string) []*snapshot.Binding {
		return []*snapshot.Binding{{Accounts: []snapshot.Account{{Namespace: namespace, Name: "any"}}}}
	}
	for reason, c := range map[string]struct {
		scope     string
		bindings  []*snapshot.Binding
		unchecked []string
		want      []snapshot.Ref
	}{
		"no binding":                  {"", nil, nil, nil},
		"one for another namespace":   {"", naming("lab"), nil, nil},
		"one for this namespace":      {"shop", naming("shop"), nil, in("shop", deployments)},
		"one watch for all":           {"", naming("shop"), nil, in("", deployments)},
		"rights in one namespace":     {"shop", nil, []string{roleBindings}, in("shop", snapshot.RoleBindingKind)},
		"no watch for each namespace": {"", nil, []string{roleBindings}, nil},
	} {
		s := &snapshot.Snapshot{Bindings: c.bindings, Unchecked: c.unchecked, Objects: map[snapshot.Ref]snapshot.Object{}}
		for _, ref := range in("shop", deployments, widgets, secrets) {
			ref.Name = "a"
			s.Objects[ref] = snapshot.Object{}
		}
		got := furtherWatches(s, in(c.scope, deployments, widgets, secrets, schema.GroupKind{Group: "batch", Kind: "Job"}))
		if diff := cmp.Diff(sets.New(c.want...), got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}

func TestAccountOf(t *testing.T) {
	for manifest, want := range map[string]string{
		`{apiVersion: apps/v1, kind: Deployment}`: "default",
		`{apiVersion: apps/v1, kind: StatefulSet, spec: {template: {spec: {serviceAccountName: a, serviceAccount: b}}}}`:  "a",
		`{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {serviceAccount: b}}}}`:                           "b",
		`{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {serviceAccountName: c}}}}}}`: "c",
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
			t.Fatal(err)
		}
		if got := accountOf(object).Name; got != want {
			t.Errorf("%s: got %s, want %s", manifest, got, want)
		}
	}
}
