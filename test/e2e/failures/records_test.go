package failures_test

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func recordsRefused(says ...string) h.PlacementCheck {
	return h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, scheduling.ReasonRecordsRefused, says...)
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
	tenant, settings := h.NewTenant(t), h.ConfigMap("settings")
	tenant.Apply(configMap, settings.Name, 1)
	tenant.AwaitRecord(east, settings, h.Synced)
	allow := tenant.Refuse("default", "object.kind == 'SyncRecord'", "no records here")

	tenant.Apply(configMap, settings.Name, 2)
	tenant.AwaitPlacement(recordsRefused("ConfigMap default/settings on east", "admin must let records through", "no records here"))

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
	allow := tenant.Refuse("default", "object.kind == 'SyncRecord' && object.spec.object.name == 'last'", "not this one")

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
