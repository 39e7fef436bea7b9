package copies_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall-project/landfall/internal/copies"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// namespace is one of a cluster. The cluster's own have no workspace, and were written as they are.
type namespace struct {
	copies.Place
	written, onCluster labels.Set
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

var (
	names     = []string{"shop", "db", "blog", "monitoring"}
	labelKeys = []string{"team", "pod-security.kubernetes.io/enforce", copies.OwnerLabel}
)

func (d dice) labels(name string, keys []string) labels.Set {
	set := labels.Set{corev1.LabelMetadataName: name}
	for _, key := range keys {
		if d.IntN(2) == 0 {
			set[key] = d.pick("a", "b")
		}
	}
	return set
}

// cluster has two workspaces under both namings, which forge each other's labels. The first namespace is the tenant's.
func (d dice) cluster() (all []namespace) {
	for _, name := range names {
		holder := logicalcluster.Name(d.pick("tenant", "other", "", "nobody"))
		for _, workspace := range []logicalcluster.Name{"tenant", "other"} {
			n := namespace{Place: copies.Place{Origin: copies.Origin{Workspace: workspace, Namespace: name}, Name: name}, written: d.labels(name, labelKeys)}
			if workspace != holder {
				n.Name = owner.Namespace(n.Origin)
			}
			if workspace == "other" {
				n.written = labels.Merge(all[0].onCluster, n.written)
			}
			n.onCluster = owner.CopyNamespace(n.Name, copies.Stamp{Origin: n.Origin}, n.written, map[string]string{labelKeys[1]: "a"}).GetLabels()
			if n.onCluster[corev1.LabelMetadataName] = n.Name; len(all) == 0 || d.IntN(4) > 0 {
				all = append(all, n)
			}
		}
		if own := d.labels(name, labelKeys[:2]); holder == "" {
			all = append(all, namespace{copies.Place{Origin: copies.Origin{Namespace: name}, Name: name}, own, own})
		}
	}
	return all
}

func (d dice) selector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for range d.IntN(3) {
		key, values := d.pick(labelKeys...), []string{d.pick("a", "b")}
		if d.IntN(2) == 0 {
			key, values = corev1.LabelMetadataName, []string{d.pick(names...), d.pick(names...)}
		}
		switch operator := metav1.LabelSelectorOperator(d.pick("In", "NotIn", "Exists", "DoesNotExist", "")); operator {
		case "":
			selector.MatchLabels[key] = values[0]
		case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator})
		default:
			selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: values})
		}
	}
	return selector
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	return must(metav1.LabelSelectorAsSelector(selector)).Matches(set)
}

// translated returns a spec as its copy has it.
func translated[Spec any](t *testing.T, apiVersion, kind string, spec Spec, all []namespace) (after Spec) {
	t.Helper()
	source := parse(t, fmt.Sprintf("{apiVersion: %s, kind: %s, spec: %s}", apiVersion, kind, must(json.Marshal(spec))))
	copied, _ := owner.Copy(source, all[0].Place)
	before := copied.DeepCopy()
	err := owner.TranslateSelectors(copied, all[0].Place, copies.Cluster{Namespaces: func(selector *metav1.LabelSelector) (found []string, _ error) {
		for _, n := range all {
			if matches(selector, n.onCluster) {
				found = append(found, n.Name)
			}
		}
		return found, nil
	}})
	if err != nil || !copies.SelectsNamespaces(source) && !cmp.Equal(before, copied) {
		t.Fatalf("%v would not be translated, or gives the error %v", source, err)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(copied.Object["spec"].(map[string]any), &after); err != nil {
		t.Fatal(err)
	}
	return after
}

// selection says whether something selects a namespace of that name with those labels.
type selection func(name string, set labels.Set) bool

func ofPeers(peers []networkingv1.NetworkPolicyPeer) selection {
	return func(_ string, set labels.Set) bool {
		return slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool { return matches(peer.NamespaceSelector, set) })
	}
}

func ofTerm(term corev1.PodAffinityTerm, home string) selection {
	return func(name string, set labels.Set) bool {
		if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
			return name == home
		}
		return slices.Contains(term.Namespaces, name) || matches(term.NamespaceSelector, set)
	}
}

func TestSelectorsMeanWhatTheyMeant(t *testing.T) {
	var mended int
	for seed := range uint64(1500) {
		d := dice{rand.New(rand.NewPCG(seed, 0))}
		all := d.cluster()
		check := func(what string, written, copied selection) {
			for _, n := range all {
				untranslated, got := written(n.Name, n.onCluster), copied(n.Name, n.onCluster)
				want := written(n.Namespace, n.written)
				if n.Workspace == "other" {
					want = got && untranslated
				}
				if got != want {
					t.Fatalf("seed %d: %s selects %+v: %t", seed, what, n, got)
				} else if got != untranslated {
					mended++
				}
			}
		}

		peers := []networkingv1.NetworkPolicyPeer{{NamespaceSelector: d.selector()}, {NamespaceSelector: d.selector()}}[:1+d.IntN(2)]
		policy := translated(t, "networking.k8s.io/v1", "NetworkPolicy", networkingv1.NetworkPolicySpec{
			Ingress: []networkingv1.NetworkPolicyIngressRule{{From: peers}}, Egress: []networkingv1.NetworkPolicyEgressRule{{To: peers}},
		}, all)
		check("ingress", ofPeers(peers), ofPeers(policy.Ingress[0].From))
		check("egress", ofPeers(peers), ofPeers(policy.Egress[0].To))

		term := corev1.PodAffinityTerm{Namespaces: []string{d.pick(names...), d.pick(names...)}[:d.IntN(3)]}
		if len(term.Namespaces) == 0 || d.IntN(2) == 0 {
			term.NamespaceSelector = d.selector()
		}
		pod := translated(t, "v1", "Pod", corev1.PodSpec{Affinity: &corev1.Affinity{
			PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{term}},
			PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{PodAffinityTerm: term}}},
		}}, all).Affinity
		written := ofTerm(term, all[0].Namespace)
		check("an affinity", written, ofTerm(pod.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0], all[0].Name))
		check("an anti-affinity", written, ofTerm(pod.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm, all[0].Name))

		for _, n := range all {
			bare := owner.CopyNamespace(n.Name, copies.Stamp{Origin: n.Origin}, nil, map[string]string{labelKeys[1]: "a"}).GetLabels()
			if operators := d.selector(); n.Workspace != "" && matches(operators, n.onCluster) != matches(operators, labels.Merge(bare, labels.Set{corev1.LabelMetadataName: n.Name})) {
				t.Fatalf("seed %d: the labels of %+v decide whether the operator's %v matches", seed, n, operators)
			}
		}
	}
	if mended < 1000 {
		t.Errorf("translation changed only %d results: too few to prove anything", mended)
	}
}

// Keys and values are stored on clusters, so they must never change.
func TestTranslatedForms(t *testing.T) {
	const (
		policy = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [%s]}]}}`
		pod    = `{apiVersion: example.com/v1, kind: Widget, spec: {a: [{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}]}}`
	)
	for name, c := range map[string]struct{ object, written, want string }{
		"a peer keeps its pods": {
			policy, `{podSelector: {}, namespaceSelector: {matchLabels: {team: a}}}, {ipBlock: {}}`,
			`{podSelector: {}, namespaceSelector: {matchLabels: {team: a}, matchExpressions: [{key: workload.kcp.io/owner, operator: DoesNotExist}]}}, {ipBlock: {}},` +
				`{podSelector: {}, namespaceSelector: {matchLabels: {labels.workload.kcp.io/098jtrjo58yemme8: a, workload.kcp.io/workspace: 9l6a991mw2vv71tb}}}`,
		},
		"a hashed name": {
			policy, `{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kcp-emi94imj2217}}}`,
			`{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kcp-emi94imj2217}, matchExpressions: [{key: workload.kcp.io/owner, operator: DoesNotExist}]}},` +
				`{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kcp-emi94imj2217, workload.kcp.io/workspace: 9l6a991mw2vv71tb}}}`,
		},
		"every namespace":       {policy, `{namespaceSelector: {}}`, ""},
		"an invalid selector":   {policy, `{namespaceSelector: {matchExpressions: [{key: a, operator: Near}]}}`, ""},
		"odd shapes":            {policy, `1, {namespaceSelector: x}, {namespaceSelector: {matchLabels: [a]}}`, ""},
		"its own original name": {pod, `{namespaces: [shop]}`, ""},
		"in a custom kind":      {pod, `{namespaces: [db]}`, `{namespaces: [db, ` + owner.Namespace(copies.Origin{Workspace: "tenant", Namespace: "db"}) + `]}`},
	} {
		got := parse(t, fmt.Sprintf(c.object, c.written))
		if err := owner.TranslateSelectors(got, copies.Place{Origin: origin, Name: origin.Namespace}, copies.Cluster{}); err != nil {
			t.Fatal(err)
		}
		if c.want == "" {
			c.want = c.written
		}
		if diff := cmp.Diff(parse(t, fmt.Sprintf(c.object, c.want)), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestATermChangesOnlyWhenItsTenantChangesIt(t *testing.T) {
	const team, other = `namespaceSelector: {matchLabels: {team: a}}`, `namespaceSelector: {matchLabels: {team: b}}`
	object := func(kind, term string) *unstructured.Unstructured {
		return parse(t, `{apiVersion: batch/v1, kind: `+kind+`, spec: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{`+term+`}]}}}`)
	}
	apply := func(kind, term string, live *unstructured.Unstructured, matching string) *unstructured.Unstructured {
		copied := object(kind, term)
		cluster := copies.Cluster{Live: live, Namespaces: func(*metav1.LabelSelector) ([]string, error) { return []string{matching}, nil }}
		if err := owner.TranslateSelectors(copied, copies.Place{Origin: origin, Name: origin.Namespace}, cluster); err != nil {
			t.Fatal(err)
		}
		return copied
	}
	terms := []string{team, other, "namespaces: [db], " + team, "namespaces: [shop], " + team, "namespaces: [shop, db], " + team, "namespaces: [db]"}
	for _, kind := range []string{"Job", "CronJob"} {
		for _, before := range terms {
			for _, after := range terms {
				live, released := apply(kind, before, nil, "old"), object(kind, before)
				fresh := apply(kind, after, nil, "new")
				want := []*unstructured.Unstructured{fresh, fresh}
				if before == after {
					if want[0] = live; kind == "Job" {
						want[1] = released
					}
				}
				if diff := cmp.Diff(want, []*unstructured.Unstructured{apply(kind, after, live, "new"), apply(kind, after, released, "new")}); diff != "" {
					t.Errorf("a %s, from %s to %s: %s", kind, before, after, diff)
				}
			}
		}
	}
}
