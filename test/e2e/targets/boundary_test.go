package targets_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestOnlyTheTenantsOwnContentCrosses(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	home := tenant.Copy(east, h.Namespace("default"))
	const podSecurity = "pod-security.kubernetes.io/enforce"
	tenant.Patch(h.Namespace("default"), `{"metadata":{"labels":{%q:"privileged"},"annotations":{"team":"shop"}}}`, podSecurity)
	tenant.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}`)
	tenant.Apply(`{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}}`)
	tenant.Apply(`
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: v1, kind: ServiceAccount, name: robot, uid: %s}]
  labels: {app: web, %s: another, %s: another}
  annotations:
    kcp.io/namespace-locator: '{"cluster":"another","namespace":"default"}'
    workload.kcp.io/source-uid: another`, tenant.Get(h.Named("v1", "ServiceAccount", "robot")).GetUID(), copies.OwnerLabel, copies.GuardrailLabel)
	tenant.AwaitRecord(east, h.Namespace("default"), h.Synced)
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))

	h.Check(t, h.Field("baseline", "metadata", "labels", podSecurity)(cluster.Get(home)))
	h.Check(t, h.Field("<nil>", "metadata", "annotations", "team")(cluster.Get(home)))
	owner, copied := copies.OwnerOf(tenant.Provider.LogicalCluster, east), cluster.Get(tenant.Copy(east, settings))
	if diff := cmp.Diff(map[string]string{"app": "web", copies.OwnerLabel: string(owner)}, copied.GetLabels()); diff != "" {
		t.Errorf("the copy's labels:\n%s", diff)
	}
	if stamp, ours := owner.StampOf(copied); !ours || stamp.UID != tenant.Get(settings).GetUID() || len(copied.GetFinalizers())+len(copied.GetOwnerReferences()) > 0 {
		t.Errorf("the copy has the tenant's stamp, finalizers or owners: %v", copied)
	}
	tenant.Await(h.ConfigMap("kube-root-ca.crt"))
	for _, write := range writesIn(cluster, tenant, east, "default") {
		if !slices.Contains([]string{home.Name, "robot", settings.Name}, write.Name) {
			t.Errorf("the syncer wrote the %s %s", write.Resource, write.Name)
		}
	}
}

func TestNothingForeignIsAdoptedOrDeleted(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	foreignObject, foreignNamespace := tenant.Copy(east, settings), tenant.Copy(east, h.Namespace("shop"))
	cluster.Apply(configMap, foreignObject.Namespace, settings.Name, "grey")
	cluster.Apply(namespace, foreignNamespace.Name, "")
	versions := func() []string {
		return []string{cluster.Get(foreignObject).GetResourceVersion(), cluster.Get(foreignNamespace).GetResourceVersion()}
	}
	before := versions()

	tenant.ApplyChecked(configMap, "default", settings.Name, "red")
	tenant.ApplyChecked("%s", withSettings("shop"))
	tenant.AwaitRecord(east, settings, h.Failed(workload.OperationCreate, workload.ReasonConflict, workload.ActorUser))
	for _, object := range []h.Object{h.Namespace("shop"), settings.In("shop")} {
		tenant.AwaitRecord(east, object, h.Failed(workload.OperationCreate, workload.ReasonNamespaceUnavailable, workload.ActorOperator))
	}
	wantAbsent(cluster.User, tenant.Copy(east, settings.In("shop")))

	tenant.Delete(settings)
	tenant.Delete(h.Namespace("shop"))
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0))
	tenant.AwaitRest()
	if diff := cmp.Diff(before, versions()); diff != "" {
		t.Errorf("the cluster's own objects were changed:\n%s", diff)
	}
}

// withSettings returns the manifests of a namespace that has one ConfigMap.
func withSettings(name string) string {
	return fmt.Sprintf(namespace, name, "") + "\n---\n" + fmt.Sprintf(configMap, name, settings.Name, "red")
}
