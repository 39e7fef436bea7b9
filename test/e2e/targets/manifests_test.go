package targets_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	configMap      = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {colour: %s}}`
	namespace      = `{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}`
	placement      = `{apiVersion: scheduling.kcp.io/v1alpha1, kind: Placement, metadata: {name: %s}, spec: {%s}}`
	inRegion       = `locationSelectors: [{matchLabels: {region: %s}}]`
	volumeClaim    = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %s, name: data}, spec: ` + volumeSpec + `}`
	volumeSpec     = `{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`
	deploymentSpec = `
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: nginx}]}`
	deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}` + deploymentSpec
)

var (
	defaultPlacement = h.Placement(sandbox.DefaultPlacement)
	settings         = h.ConfigMap("settings")
	web              = h.Deployment("web")
	data             = h.Named("v1", "PersistentVolumeClaim", "data")
)

func moveTo(tenant *h.Tenant, region string) {
	tenant.T.Helper()
	tenant.Patch(defaultPlacement, `{"spec":{"locationSelectors":[{"matchLabels":{"region":%q}}]}}`, region)
}

func releaseVolumes(tenant *h.Tenant, name string) {
	tenant.T.Helper()
	tenant.Patch(h.Namespace(name), `{"metadata":{"annotations":{%q:"true"}}}`, workload.ReleaseVolumesAnnotation)
}

func landfall(operator *h.Provider, args ...string) string {
	operator.T.Helper()
	out, err := operator.Operator.Landfall(operator.T.Context(), args...)
	h.Check(operator.T, err)
	return out
}

// refuse is Cluster.Refuse for a namespace that need not exist yet.
func refuse(cluster *h.Cluster, name, expression string) (allow func()) {
	t := cluster.T
	t.Helper()
	policy := h.Name(t)
	cluster.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [default, %[2]s]}]}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"], scope: Namespaced}]
  validations:
  - expression: %[3]q
    message: not on this cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`,
		policy, name, fmt.Sprintf("request.namespace == 'default' ? request.name != '%s' : !(%s)", policy, expression))

	h.Eventually(t, "the policy "+policy, func(ctx context.Context) error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: policy}}
		return h.Says(fmt.Sprint(cluster.Client.Create(ctx, probe, client.DryRunAll)), "not on this cluster")
	})
	return func() {
		t.Helper()
		cluster.Delete(h.Named("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", policy).In(""))
	}
}
