package failures_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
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
