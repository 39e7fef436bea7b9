package placement_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

type pairs = map[string]string

// Revisions are stored in records and on clusters, so these values must never change.
func TestRevisionFormat(t *testing.T) {
	got := []string{
		string(placement.RevisionOf(&metav1.ObjectMeta{UID: "u", ResourceVersion: "7", Labels: pairs{"a": "b"}})),
		string(placement.RevisionOf(&metav1.ObjectMeta{UID: "u", ResourceVersion: "7", Generation: 3, Labels: pairs{"a": "b"}, Annotations: pairs{"c": "d"}})),
	}
	if diff := cmp.Diff([]string{"v1:u:r7", "v1:u:g3-xsc6cyrrfi9f1"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatChangesARevision(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*metav1.ObjectMeta)
		changes bool
	}{
		"spec":                {func(m *metav1.ObjectMeta) { m.Generation++ }, true},
		"made again":          {func(m *metav1.ObjectMeta) { m.UID = "other" }, true},
		"label":               {func(m *metav1.ObjectMeta) { m.Labels["a"] = "c" }, true},
		"label to annotation": {func(m *metav1.ObjectMeta) { m.Labels, m.Annotations = nil, m.Labels }, true},
		"skip annotation":     {func(m *metav1.ObjectMeta) { m.Annotations = pairs{"workload.kcp.io/skip": "true"} }, true},
		"status":              {func(m *metav1.ObjectMeta) { m.ResourceVersion = "9" }, false},
		"claim label":         {func(m *metav1.ObjectMeta) { m.Labels["claimed.internal.apis.kcp.io/x"] = "y" }, false},
		"cluster annotation":  {func(m *metav1.ObjectMeta) { m.Annotations = pairs{"kcp.io/cluster": "x"} }, false},
		"last applied": {func(m *metav1.ObjectMeta) {
			m.Annotations = pairs{"kubectl.kubernetes.io/last-applied-configuration": "x"}
		}, false},
	} {
		object := &metav1.ObjectMeta{UID: "u", Generation: 1, Labels: pairs{"a": "b"}}
		before := placement.RevisionOf(object)
		if c.edit(object); (placement.RevisionOf(object) != before) != c.changes {
			t.Errorf("%s: want a change to be %v", name, c.changes)
		}
	}
}

func TestSkip(t *testing.T) {
	for _, c := range []struct {
		kind   string
		object metav1.ObjectMeta
		want   placement.SkipReason
	}{
		{"ConfigMap", metav1.ObjectMeta{Name: "kube-root-ca.crt"}, placement.SkippedClusterDefault},
		{"ConfigMap", metav1.ObjectMeta{Name: "default"}, placement.NotSkipped},
		{"ServiceAccount", metav1.ObjectMeta{Name: "default"}, placement.SkippedClusterDefault},
		{"ServiceAccount", metav1.ObjectMeta{Name: "default", Labels: pairs{"team": "a"}, Annotations: pairs{"kcp.io/cluster": "a"}}, placement.SkippedClusterDefault},
		{"ServiceAccount", metav1.ObjectMeta{Name: "default", Annotations: pairs{"example.com/role": "a"}}, placement.NotSkipped},
		{"ServiceAccount", metav1.ObjectMeta{Name: "default", Annotations: pairs{"workload.kcp.io/skip": "true"}}, placement.SkippedByAnnotation},
		{"Secret", metav1.ObjectMeta{Name: "a", Annotations: pairs{"kubernetes.io/service-account.name": "a"}}, placement.SkippedServiceAccountToken},
		{"Secret", metav1.ObjectMeta{Name: "sh.helm.release.v1.a.v1", Labels: pairs{"owner": "helm"}}, placement.SkippedHelmRelease},
		{"Secret", metav1.ObjectMeta{Name: "password", Labels: pairs{"owner": "helm"}}, placement.NotSkipped},
		{"Service", metav1.ObjectMeta{Annotations: pairs{"workload.kcp.io/skip": " True"}}, placement.SkippedByAnnotation},
		{"Service", metav1.ObjectMeta{Annotations: pairs{"workload.kcp.io/skip": "false"}}, placement.NotSkipped},
	} {
		if got := placement.Skip(schema.GroupKind{Kind: c.kind}, &c.object); got != c.want {
			t.Errorf("%s %+v: got %q, want %q", c.kind, c.object, got, c.want)
		}
	}
}

func TestDefaultAccountIsSyncedOnceItHasSettings(t *testing.T) {
	for _, c := range []struct {
		account corev1.ServiceAccount
		want    placement.SkipReason
	}{
		{corev1.ServiceAccount{Secrets: []corev1.ObjectReference{{Name: "default-token-a"}}}, placement.SkippedClusterDefault},
		{corev1.ServiceAccount{ImagePullSecrets: []corev1.LocalObjectReference{{Name: "pull"}}}, placement.NotSkipped},
		{corev1.ServiceAccount{AutomountServiceAccountToken: new(false)}, placement.NotSkipped},
	} {
		c.account.Name = "default"
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&c.account)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range []metav1.Object{&c.account, &unstructured.Unstructured{Object: content}} {
			if got := placement.Skip(schema.GroupKind{Kind: "ServiceAccount"}, object); got != c.want {
				t.Errorf("%T %v: got %q, want %q", object, content, got, c.want)
			}
		}
	}
}

func TestAssign(t *testing.T) {
	route := func(name, token string, selector pairs, roles ...string) *scheduling.Placement {
		p := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: pairs{scheduling.RetryAnnotation: token}}}
		p.Status.NamespaceSelector = &metav1.LabelSelector{MatchLabels: selector}
		for _, entry := range roles {
			target, role, _ := strings.Cut(entry, "=")
			p.Status.Targets = append(p.Status.Targets, scheduling.TargetStatus{UID: types.UID(target), Role: scheduling.Role(role)})
		}
		return p
	}
	routes := placement.NewRoutes([]*scheduling.Placement{
		route("c", "2", nil, "east=Active", "old=Removing"),
		route("b", "1", nil, "west=Active", "east=Draining", "north=Draining"),
		route("a", "0", pairs{"team": "other"}, "east=Active"),
	})
	for target, want := range map[types.UID]placement.Assignment{
		"west":  {Placements: []string{"b"}, Active: true, WritesStatus: true, RetryToken: "1"},
		"east":  {Placements: []string{"b", "c"}, Active: true, RetryToken: "1,2"},
		"north": {Placements: []string{"b"}, RetryToken: "1"},
		"old":   {},
	} {
		if diff := cmp.Diff(want, routes.Assign(target, pairs{"team": "mine"})); diff != "" {
			t.Errorf("%s: %s", target, diff)
		}
	}
}
