package failures_test

import (
	"context"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func recordsRefused(says ...string) h.PlacementCheck {
	return h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonRecordsRefused, says...)
}

// refuseRecordOf has kcp deny one object's record, whose name no other test may use. kcp v0.26 takes the
// policies for a bound API from the workspace of the object, and v0.32 from that of the API's export.
func refuseRecordOf(tenant *h.Tenant, target string, object h.Object) (allow func()) {
	expression := fmt.Sprintf("object.kind == 'SyncRecord' && object.spec.object.name == %q", object.Name)
	own, exporters := tenant.Refuse("default", expression, "no records here"), tenant.Provider.Refuse("default", expression, "no records here")
	h.Eventually(tenant.T, "the policy to hold for records", func(ctx context.Context) error {
		record, err := tenant.Record(ctx, target, object)
		if err != nil {
			return err
		}
		_, err = h.Box.KCP.Admin.Kubectl(ctx, "--server", tenant.Account.Config.Host, "label", "--dry-run=server", "--namespace", record.Namespace, "syncrecord", record.Name, "a=b")
		return h.Says(fmt.Sprint(err), "no records here")
	})
	return func() {
		own()
		exporters()
	}
}

func TestQuotaOfTheWorkspaceRefusesRecords(t *testing.T) {
	t.Parallel()
	const records = "count/syncrecords.workload.kcp.io"
	tenant, quota := h.NewTenant(t), h.Named("v1", "ResourceQuota", "few")
	tenant.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: %s}, spec: {hard: {%s: 0}}}`, quota.Name, records)
	tenant.Await(quota, h.Field("0", "status", "used", records))

	tenant.Apply(configMap, "settings", 1)
	tenant.AwaitPlacement(recordsRefused("ConfigMap default/settings on east", "admin must raise its quota", `quota "few" is exceeded`))

	tenant.Delete(quota)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
}

func TestPolicyOfTheWorkspaceRefusesRecords(t *testing.T) {
	t.Parallel()
	tenant, settings := h.NewTenant(t), h.ConfigMap("unrecorded")
	tenant.Apply(configMap, settings.Name, 1)
	tenant.AwaitRecord(east, settings, h.Synced)
	allow := refuseRecordOf(tenant, east, settings)

	tenant.Apply(configMap, settings.Name, 2)
	tenant.AwaitPlacement(recordsRefused("ConfigMap default/unrecorded on east", "admin must let records through", "no records here"))

	allow()
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
}

func TestPolicyThatRefusesSomeRecordsLeavesTheTargetReady(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.AddTarget(east, "configmaps")
	tenant, last := provider.TenantOn(target.Name), h.ConfigMap("last")
	tenant.Apply(configMap, "first", 1)
	tenant.Apply(configMap, last.Name, 1)
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))
	allow := refuseRecordOf(tenant, target.Name, last)

	t.Log("Every record is of the current revision, so the hub's dry run tries one that passes")
	cluster.Refuse(tenant.ClusterNamespace(target.Name, "default"), "object.metadata.name == 'last'", "not again")
	cluster.Delete(tenant.Copy(target.Name, last))
	tenant.AwaitPlacement(recordsRefused("some records of "+target.Name, "admin must let records through"))
	h.Consistently(t, "the target stays Ready", h.MaxBackoff, func(context.Context) error {
		return h.HasCondition(provider.AwaitTarget(target.Name).Status.Conditions, workload.SyncTargetReady, metav1.ConditionTrue, "")
	})

	allow()
	tenant.AwaitPlacement(isNot(scheduling.ConditionReady, "AdmissionDenied", "not again"))
}
