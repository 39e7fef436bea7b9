package install_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/test/internal/harness"
)

var restricted = harness.Field("restricted", "metadata", "labels", "pod-security.kubernetes.io/enforce")

// deploy applies the hub's and the syncer's manifests whole. No container runs on the cluster.
func (s *site) deploy(t *testing.T) {
	const apply = "kubectl --kubeconfig east.kubeconfig apply --warnings-as-errors --validate=strict -f "
	s.run(t, apply+"syncer.yaml")
	s.run(t, fmt.Sprintf("kubectl kustomize %q | %s-", inCheckout(t, "config/hub"), apply))

	cluster := harness.As(t, s.cluster.Admin)
	for _, namespace := range []string{"landfall-east", "landfall-system"} {
		cluster.Await(harness.Namespace(namespace), restricted)
		var pods corev1.PodList
		harness.Eventually(t, "a pod in "+namespace, func(ctx context.Context) error {
			if err := cluster.Client.List(ctx, &pods, client.InNamespace(namespace)); err != nil || len(pods.Items) > 0 {
				return err
			}
			return errors.New("there is none")
		})

		spec := pods.Items[0].Spec
		// A flag that the binary does not know fails even with --help.
		s.run(t, strings.Join(append(spec.Containers[0].Command, spec.Containers[0].Args...), " ")+" --help >/dev/null")

		spec.Containers[0].SecurityContext = nil
		lax := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "lax"}, Spec: spec}
		if err := cluster.Client.Create(t.Context(), lax, client.DryRunAll); err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
			t.Errorf("%s should refuse the same pod without its security context: %v", namespace, err)
		}
	}
}
