package install_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/test/internal/harness"
)

const (
	hubNamespace, syncerNamespace = "landfall-system", "landfall-east"
	// ownValues goes on the hub's helm command once setValues has written that file.
	ownValues = " --values hub.yaml"
)

var restricted = harness.Field("restricted", "metadata", "labels", "pod-security.kubernetes.io/enforce")

// stillSyncs requires a working hub and syncer: the Placement counts a new object only with both.
func (s *site) stillSyncs(t *testing.T) {
	t.Helper()
	name := harness.Name(t)
	s.run(t, "kubectl --kubeconfig shop.kubeconfig create configmap "+name)
	s.run(t, "kubectl placement wait --kubeconfig shop.kubeconfig configmap/"+name)
	s.shop(t).AwaitPlacement(harness.Ready, harness.Counts(s.shopObjects+1, 0, 0))
	s.shopObjects++
}

// compareCharts compares what Helm has installed with the kustomize base and with join's manifests.
func (s *site) compareCharts(t *testing.T) {
	installed := func(release, namespace string) objects {
		return decode(t, s.run(t, "helm get manifest "+release+" --kubeconfig east.kubeconfig --namespace "+namespace))
	}
	hub, syncer := installed("hub", hubNamespace), installed("syncer", syncerNamespace)
	base := decode(t, s.run(t, fmt.Sprintf(`kubectl kustomize %q | sed "s|landfall:devel|$REGISTRY/landfall:$VERSION|"`, inCheckout(t, "config/hub"))))
	joined := decode(t, s.run(t, `landfall join east --cluster-kubeconfig east.kubeconfig --image "$REGISTRY/landfall:$VERSION" 2>/dev/null`))

	// Helm makes the namespaces, the base leaves the Secret to its user, and join leaves replicas to their default.
	delete(base, "Namespace/"+hubNamespace)
	delete(joined, "Namespace/"+syncerNamespace)
	delete(hub, "Secret/kcp-kubeconfig")
	harness.Check(t, unstructured.SetNestedField(joined["Deployment/syncer"], float64(1), "spec", "replicas"))
	if diff := cmp.Diff([]objects{base, joined}, []objects{hub, syncer}); diff != "" {
		t.Errorf("-manifests +charts:\n%s", diff)
	}
}

// restrict relies on the warning that the API server gives for each pod that a namespace's new level would refuse.
func (s *site) restrict(t *testing.T) {
	s.run(t, "kubectl --kubeconfig east.kubeconfig --warnings-as-errors label namespace "+hubNamespace+" "+syncerNamespace+
		" pod-security.kubernetes.io/enforce=restricted")
	cluster := harness.As(t, s.cluster.Admin)
	for _, pod := range s.kubelet.running {
		lax := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "lax"}, Spec: *pod.Spec.DeepCopy()}
		lax.Spec.Containers[0].SecurityContext = nil
		harness.Eventually(t, "the refusal of "+pod.Name+" without its security context", func(ctx context.Context) error {
			return harness.Says(fmt.Sprint(cluster.Client.Create(ctx, lax.DeepCopy(), client.DryRunAll)), `violates PodSecurity "restricted`)
		})
	}
}

func (s *site) setValues(t *testing.T) {
	s.write(t, "hub.yaml", yamlOf(t, "Chart values"))
	s.run(t, helmCommand(t, hubChart)+ownValues)
	s.stillSyncs(t)
	replicas := s.kubelet.endpoints(t, s.cluster, hubNamespace, "hub-metrics")
	if len(replicas) != 2 {
		t.Errorf("the hub has %d replicas, want 2", len(replicas))
	}
	for _, address := range replicas {
		harness.Check(t, httpGet(t.Context(), "http://"+address+"/metrics"))
	}
	for _, pod := range s.kubelet.running {
		if pod.Namespace == hubNamespace {
			logged, err := os.ReadFile(pod.process.LogFile())
			harness.Check(t, err)
			harness.Check(t, harness.Says(string(logged), `"msg":"Starting"`))
		}
	}
}

// withoutHelm replaces both releases with plain manifests, and then has Helm take those over.
func (s *site) withoutHelm(t *testing.T, version string) {
	s.run(t, "helm uninstall hub --kubeconfig east.kubeconfig --namespace "+hubNamespace)
	s.run(t, "helm uninstall syncer --kubeconfig east.kubeconfig --namespace "+syncerNamespace)
	s.run(t, "kubectl --kubeconfig east.kubeconfig label namespace "+hubNamespace+" "+syncerNamespace+" pod-security.kubernetes.io/enforce-")
	if len(s.kubelet.running) > 0 {
		t.Fatalf("%d pods still run", len(s.kubelet.running))
	}

	harness.Check(t, os.Symlink(inCheckout(t, "."), s.path("landfall")))
	s.write(t, "kustomization.yaml",
		strings.NewReplacer("registry.example.com/team/landfall", `"`+s.kubelet.registry.name+`/landfall"`, "v0.1.0", version).Replace(yamlOf(t, "Without Helm")))
	s.followSection(t, "Without Helm")
	s.stillSyncs(t)
	cluster := harness.As(t, s.cluster.Admin)
	cluster.Await(harness.Namespace(hubNamespace), restricted)
	cluster.Await(harness.Namespace(syncerNamespace), restricted)

	const takeOver = "--take-ownership --force-conflicts"
	harness.Check(t, harness.Says(section(t, "Without Helm"), takeOver))
	s.run(t, helmCommand(t, hubChart)+ownValues+" "+takeOver)
	s.run(t, helmCommand(t, syncerChart)+" "+takeOver)
	s.stillSyncs(t)
}
