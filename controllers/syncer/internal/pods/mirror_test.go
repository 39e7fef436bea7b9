package pods

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/randfill"
)

func TestMirrorPod(t *testing.T) {
	const app = `{name: app, image: "app:2", args: [a, b], env: [{name: A, value: "1"}]}`
	for reason, test := range map[string]struct {
		template, live, stored, want string
	}{
		"what the cluster has added is left out": {
			template: `{metadata: {labels: {app: web}, annotations: {a: b}}, spec: {containers: [` + app + `]}}`,
			live: `{metadata: {labels: {app: web, pod-template-hash: x, zone: a}, annotations: {a: b, cni: 10.0.0.1}},
				spec: {nodeName: worker-7, volumes: [{name: token}], containers: [{name: proxy, image: proxy}, {name: app, image: "app:2", args: [a, b], env: [{name: ROLE, value: arn}, {name: A, value: "1"}]}]},
				status: {phase: Running, podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}, {type: example.com/gate, status: "True"}], containerStatuses: [
					{name: proxy, ready: true, state: ` + running + `}, {name: app, ready: true, restartCount: 2, image: "mirror/app", imageID: x, containerID: z, state: ` + running + `}]}}`,
			want: `{metadata: {labels: {app: web, pod-template-hash: x}, annotations: {a: b}}, spec: {containers: [` + app + `]},
				status: {phase: Running, ` + isReady + `, containerStatuses: [{name: app, ready: true, restartCount: 2, image: "app:2", state: ` + running + `}]}}`,
		},
		"a pod of an earlier template gets nothing that it does not have": {
			template: `{spec: {containers: [` + app + `]}}`,
			live:     `{spec: {containers: [{name: app, image: "app:1", args: [a], env: [{name: A, value: "0"}]}]}}`,
			want:     `{spec: {containers: [{name: app}]}}`,
		},
		"unless its mirror has that already": {
			template: `{spec: {containers: [{name: other, image: other}]}}`,
			stored:   `{metadata: {annotations: {kcp.io/cluster: x}}, spec: {containers: [` + app + `]}}`,
			live:     `{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {containers: [` + app + `]}}`,
			want:     `{spec: {containers: [` + app + `]}, status: {reason: Terminating}}`,
		},
		"an added container shows by name while it is in the way": {
			template: `{spec: {containers: [` + app + `]}}`,
			live:     `{spec: {containers: [` + app + `, {name: proxy, image: internal/proxy}]}, status: {containerStatuses: [{name: proxy, image: internal/proxy, state: ` + running + `}]}}`,
			want:     `{spec: {containers: [` + app + `, {name: proxy}]}, status: {containerStatuses: [{name: proxy, state: ` + running + `}]}}`,
		},
		"a custom kind's containers have only names": {
			template: `{}`, live: `{spec: {containers: [{name: db, image: internal/db}]}}`, want: `{spec: {containers: [{name: db}]}}`,
		},
		"a large template leaves names and images": {
			template: `{spec: {containers: [{name: app, image: app, args: [` + strings.Repeat("x", mostTemplateBytes) + `]}]}}`,
			live:     `{spec: {containers: [{name: app, image: app, args: [` + strings.Repeat("x", mostTemplateBytes) + `]}]}}`,
			want:     `{spec: {containers: [{name: app, image: app}]}}`,
		},
		"messages are redacted": {
			template: `{}`, live: `{status: {message: "worker-7 has evicted kcp-0123456789ab/web for correct-horse"}}`,
			want: `{status: {message: "[hidden] has evicted shop/web for [redacted]"}}`,
		},
		"of other nodes too": {
			template: `{}`, live: `{status: {message: "Preempted by pod 1 on node gpu-worker-9, based on node affinity"}}`,
			want: `{status: {message: "Preempted by pod 1 on node [hidden], based on node affinity"}}`,
		},
		"and stay so when the Secret has changed": {
			template: `{spec: {containers: [{name: app}]}}`,
			stored:   `{spec: {containers: [{name: app}]}, status: {containerStatuses: [{name: app, state: {terminated: {message: "bad password [redacted]"}}}]}}`,
			live:     `{spec: {containers: [{name: app}]}, status: {containerStatuses: [{name: app, lastState: {terminated: {message: "bad password battery-staple"}}}]}}`,
			want:     `{spec: {containers: [{name: app}]}, status: {containerStatuses: [{name: app, lastState: {terminated: {message: "bad password [redacted]"}}}]}}`,
		},
	} {
		template := Template{PodTemplateSpec: *parse[corev1.PodTemplateSpec](t, test.template)}
		for _, container := range template.Spec.Containers {
			template.Containers = append(template.Containers, container.Name)
		}
		var stored *corev1.Pod
		if test.stored != "" {
			stored = parsePod(t, test.stored)
		}
		if diff := cmp.Diff(parsePod(t, test.want), MirrorPod(parsePod(t, test.live), template, stored, scrubberOf("correct-horse"))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", reason, diff)
		}
	}
}

// Whatever fields a pod has, now or in a later Kubernetes, no text outside its status reaches the mirror unless the tenant has written it.
func TestMirrorHasNoTextOfTheClusters(t *testing.T) {
	for seed := range int64(30) {
		fill := func(prefix string, into *corev1.PodSpec) {
			names := rand.New(rand.NewPCG(uint64(seed), 0))
			randfill.NewWithSeed(seed).NilChance(0.5).NumElements(1, 1).Funcs(func(s *string, _ randfill.Continue) { *s = fmt.Sprint(prefix, names.Uint32()) }).Fill(into)
			into.Containers = append(into.Containers, corev1.Container{Image: "shared"})
			for _, list := range [][]corev1.Container{into.InitContainers, into.Containers} {
				for i := range list {
					list[i].Name = fmt.Sprint("c", i)
				}
			}
		}
		var (
			template Template
			live     corev1.Pod
		)
		fill("tenants-", &template.Spec)
		fill("clusters-", &live.Spec)
		encoded, err := json.Marshal(MirrorPod(&live, template, nil, scrubberOf()))
		if text := string(encoded); err != nil || strings.Contains(text, "clusters-") || strings.Contains(text, "tenants-") || !strings.Contains(text, "shared") {
			t.Fatalf("seed %d: want only the image that both have, and got %s (%v)", seed, text, err)
		}
	}
}

func TestMirrorReplicaSetIsWhatAnUndoShouldRestore(t *testing.T) {
	written := &unstructured.Unstructured{Object: *parse[map[string]any](t, `{metadata: {annotations: {cause: first, kcp.io/cluster: x, kubectl.kubernetes.io/last-applied-configuration: "{}"}},
		spec: {paused: true, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {newField: kept}}}}`)}
	live := parse[appsv1.ReplicaSet](t, `{metadata: {labels: {pod-template-hash: h, added: x}, annotations: {deployment.kubernetes.io/revision: "3", kcp.io/namespace-locator: x, added: x}},
		spec: {replicas: 2, template: {spec: {nodeName: worker-7}}}, status: {replicas: 2, readyReplicas: 1, observedGeneration: 9, conditions: [{type: ReplicaFailure, status: "True", message: kcp-0123456789ab}]}}`)
	want := parse[map[string]any](t, `{metadata: {labels: {app: web, pod-template-hash: h}, annotations: {cause: first, deployment.kubernetes.io/revision: "3"}},
		spec: {replicas: 2, selector: {matchLabels: {app: web, pod-template-hash: h}}, template: {metadata: {labels: {app: web, pod-template-hash: h}}, spec: {newField: kept}}},
		status: {replicas: 2, readyReplicas: 1, conditions: [{type: ReplicaFailure, status: "True", lastTransitionTime: null}]}}`)
	first := MirrorReplicaSet(live, written)
	for _, got := range []*unstructured.Unstructured{first, MirrorReplicaSet(live, first)} {
		encoded, err := json.Marshal(got.Object)
		if diff := cmp.Diff(want, parse[map[string]any](t, string(encoded))); err != nil || diff != "" {
			t.Errorf("(-want +got):\n%s%v", diff, err)
		}
	}
}

func TestPrivateOf(t *testing.T) {
	template := Template{*parse[corev1.PodTemplateSpec](t, `{spec: {containers: [{name: a, image: "docker.io/shop/a:1"}, {name: b, image: "b:2"}]}}`), []string{"a", "b"}}
	live := parsePod(t, `{spec: {nodeName: worker-7, containers: [{name: a, image: "cache.internal/hub/a:1"}, {name: b, image: "b:1"}, {name: proxy, image: internal/proxy}]}}`)
	want := Private{[]string{"worker-7", "internal/proxy"}, map[string]string{"cache.internal/hub/a:1": "docker.io/shop/a:1"}}
	if diff := cmp.Diff(want, template.PrivateOf(live)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
