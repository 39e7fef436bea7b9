package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/setup"
)

const (
	// healingPrefix begins the names of the objects that heal, which are also those of their rows.
	healingPrefix = "heal-"
	// inForce is more than the API server takes to act on a new policy.
	inForce = 3 * time.Second
)

// obstacles takes the tenant's namespace on the cluster. The webhook's Service does not exist.
const obstacles = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: heal}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {heal: policy}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: heal}
spec: {policyName: heal, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: heal}
webhooks:
- name: heal.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: uninstalled}}
  objectSelector: {matchLabels: {heal: webhook}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: heal, namespace: %[1]s}, spec: {hard: {count/serviceaccounts: 0}}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: heal, namespace: %[1]s}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: heal, namespace: default}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}
`

const obstructed = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: heal-policy, labels: {heal: policy}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: heal-webhook, labels: {heal: webhook}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: heal-quota}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: heal-limits}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: heal-right}}
---
{apiVersion: v1, kind: Service, metadata: {name: heal-port}, spec: {type: NodePort, ports: [{port: 80, protocol: TCP, nodePort: 30007}]}}
`

// healing times each of a tenant's refused objects from the end of its cause.
func (b *bench) healing(ctx context.Context) error {
	t, err := newTenant(ctx, b.kcp, b.main, measureHealing, sandbox.User)
	if err != nil {
		return err
	}
	t.watchResults(ctx)
	if err := t.await(ctx, t.allSynced()); err != nil {
		return err
	}
	grant, err := b.obstruct(ctx, t.clusterNamespace())
	if err != nil {
		return err
	}
	admission, core, now := b.cluster.Client.AdmissionregistrationV1(), b.cluster.Client.CoreV1(), metav1.DeleteOptions{}
	cures := []struct {
		object string
		cure   func() error
	}{
		{"heal-policy", func() error { return admission.ValidatingAdmissionPolicyBindings().Delete(ctx, "heal", now) }},
		{"heal-webhook", func() error { return admission.ValidatingWebhookConfigurations().Delete(ctx, "heal", now) }},
		{"heal-quota", func() error { return core.ResourceQuotas(t.clusterNamespace()).Delete(ctx, "heal", now) }},
		{"heal-limits", func() error { return core.LimitRanges(t.clusterNamespace()).Delete(ctx, "heal", now) }},
		{"heal-right", grant},
		{"heal-port", func() error { return core.Services(namespace).Delete(ctx, "heal", now) }},
	}
	failed := int32(len(cures)) //nolint:gosec // There are six.
	t.objects.Add(failed)
	if err := t.account.Apply(ctx, obstructed); err != nil {
		return err
	}
	// Two of them count as failed only after the hold of 30 s, by when all are far into their back-off.
	if err := t.await(ctx, t.settled(failed)); err != nil {
		return err
	}
	for _, c := range cures {
		healed := t.records.expect(t, func(record *workload.SyncRecord) bool {
			return record.Spec.Object.Name == c.object && record.Status.State == workload.StateSynced
		})
		took, err := timeUntil(ctx, map[string]expectation{c.object: healed}, c.cure)
		if err := errors.Join(err, pause(ctx, inForce)); err != nil {
			return err
		}
		b.report.enter(c.object, milliseconds(took[c.object]))
	}
	return t.await(ctx, t.allSynced())
}

// obstruct sets up the obstacles, and takes away the syncer's right to apply Secrets, which grant gives back.
func (b *bench) obstruct(ctx context.Context, clusterNamespace string) (grant func() error, err error) {
	if err := b.cluster.Admin.Apply(ctx, fmt.Sprintf(obstacles, clusterNamespace)); err != nil {
		return nil, err
	}
	const counted = `{"status": {"hard": {"count/serviceaccounts": "0"}, "used": {"count/serviceaccounts": "0"}}}`
	_, quotaErr := b.cluster.Client.CoreV1().ResourceQuotas(clusterNamespace).Patch(ctx, "heal", types.MergePatchType, []byte(counted), metav1.PatchOptions{}, "status")
	roles := b.cluster.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(ctx, setup.SyncerNamespace(b.main.target.Name), metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	restore, err := json.Marshal(map[string][]rbacv1.PolicyRule{"rules": role.Rules})
	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, "secrets") {
			role.Rules[i].Verbs = []string{"get", "list", "watch"}
		}
	}
	_, revokeErr := roles.Update(ctx, role, metav1.UpdateOptions{})
	return func() error {
		_, err := roles.Patch(ctx, role.Name, types.MergePatchType, restore, metav1.PatchOptions{})
		return err
	}, errors.Join(quotaErr, err, revokeErr, pause(ctx, inForce))
}
