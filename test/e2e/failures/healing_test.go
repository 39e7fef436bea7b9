package failures_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/setup"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestARefusalIsTriedAgainAsSoonAsItsCauseGoes(t *testing.T) {
	t.Parallel()
	// A back-off doubles, and loses up to a quarter. So after one this long, the next is at least twice that.
	const lastBackoff = 12 * time.Second
	const nodePort = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, protocol: TCP, nodePort: 30007}]}}`
	provider, cluster := h.Shared(t), h.NewCluster(t)
	target := provider.JoinCluster(cluster.Servers, sandbox.JoinOptions{Resources: []string{"configmaps", "secrets", "serviceaccounts", "services"}}).Start("--max-backoff=1h")
	tenant := provider.TenantOn(target.Name)
	namespace := tenant.ClusterNamespace(target.Name, "default")

	cluster.Apply(nodePort, "squatter")
	cluster.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: %s}, spec: {hard: {count/serviceaccounts: 0}}}`, namespace)
	cluster.Kubectl("patch", "quota", "budget", "-n", namespace, "--subresource=status", "-p", `{"status": {"hard": {"count/serviceaccounts": 0}, "used": {"count/serviceaccounts": 0}}}`)
	grant := func(verbs ...string) {
		var role rbacv1.ClusterRole
		h.Check(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: setup.SyncerNamespace(target.Name)}, &role))
		role.Rules[slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "secrets") })].Verbs = verbs
		h.Check(t, cluster.Client.Update(t.Context(), &role))
	}
	grant("get", "list", "watch")
	allow := cluster.Refuse(namespace, `object.metadata.name == 'debug'`, "no debugging here")

	objects := []h.Object{h.ConfigMap("debug"), serviceNamed("front"), h.Named("v1", "ServiceAccount", "runner"), h.Named("v1", "Secret", "token")}
	tenant.Apply(configMap+"\n---\n"+nodePort+`
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token}}`, "debug", 1, "front")
	tenant.AwaitPlacement(h.Counts(1, 0, 4))
	gapsOf := func(object h.Object) (gaps []time.Duration) {
		writes := cluster.WritesOf(tenant.Copy(target.Name, object))
		for i := 1; i < len(writes); i++ {
			gaps = append(gaps, writes[i].Time.Sub(writes[i-1].Time))
		}
		return gaps
	}
	before := map[h.Object]int{}
	for _, object := range objects {
		h.Eventually(t, "a long back-off of "+object.String(), func(context.Context) error {
			gaps := gapsOf(object)
			if before[object] = len(gaps); !slices.ContainsFunc(gaps, func(gap time.Duration) bool { return gap >= lastBackoff }) {
				time.Sleep(h.MaxBackoff / 4) // Each look reads the whole audit log.
				return errors.New("it is still tried often")
			}
			return nil
		})
	}

	allow()
	tenant.AwaitRecord(target.Name, objects[0], h.Synced) // The quota's end would wake it too.
	cluster.Delete(serviceNamed("squatter"))
	cluster.Delete(h.Named("v1", "ResourceQuota", "budget").In(namespace))
	grant("get", "list", "watch", "create", "patch", "delete")
	tenant.AwaitPlacement(h.Ready, h.Counts(5, 0, 0), h.NoErrors)
	for _, object := range objects {
		h.Eventually(t, "the audit log of "+object.String(), func(context.Context) error {
			if len(gapsOf(object)) == before[object] {
				return errors.New("it has no later attempt")
			}
			return nil
		})
		if gaps := gapsOf(object)[before[object]:]; slices.Min(gaps) >= 2*lastBackoff {
			t.Errorf("%s waited out its back-off: %v", object, gaps)
		}
	}
	tenant.AwaitRest()
}
