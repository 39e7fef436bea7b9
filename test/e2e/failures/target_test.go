package failures_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/setup"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// answerWrites has a proxy answer each apply as an API server in trouble would.
func answerWrites(proxy *h.Proxy, code int, reason metav1.StatusReason) {
	proxy.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPatch {
			return false
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q}`, code, reason)
		return true
	})
}

func TestUnavailableTargetIsHeldThenFailsThenEscalates(t *testing.T) {
	t.Parallel()
	provider, settings := h.Shared(t), h.ConfigMap("settings")
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps"}})
	proxy := h.Intercept(t, target.ClusterKubeconfig)
	// No machine is so slow that these faults outlast this hold.
	target.Start("--hold=1h", "--escalate-after=1h")
	tenant := provider.TenantOn(target.Name)

	history := tenant.Watch("default")
	for _, fault := range []struct {
		code   int
		reason metav1.StatusReason
		says   string
	}{
		{http.StatusConflict, metav1.StatusReasonConflict, "changed"},
		{http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, "overloaded"},
		{http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "unavailable"},
	} {
		answerWrites(proxy, fault.code, fault.reason)
		tenant.Apply(configMap, settings.Name, fault.code)
		tenant.AwaitRecord(target.Name, settings, held(workload.ReasonTargetUnavailable, fault.says))
		tenant.AwaitPlacement(h.Counts(1, 1, 0))
		proxy.Inject(nil)
		tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	}
	for _, p := range history.Updates() {
		h.Check(t, errors.Join(h.NoErrors(p), isNot(scheduling.ConditionStalled, "")(p)))
		for _, name := range []string{scheduling.ConditionReady, scheduling.ConditionSynced, scheduling.ConditionHealthy} {
			if meta.IsStatusConditionFalse(p.Status.Conditions, name) {
				t.Errorf("%s went False: %+v", name, p.Status)
			}
		}
	}
	awaitEvents(tenant, settings)

	// Past the hold it is a failure, which alerts nobody yet.
	restart(t, target, "--hold=1s")
	answerWrites(proxy, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	tenant.Apply(configMap, settings.Name, "last")
	since := tenant.AwaitRecord(target.Name, settings, h.Failed(onUpdate, workload.ReasonTargetUnavailable, nobody)).Error.Since
	tenant.AwaitPlacement(isNot(scheduling.ConditionSynced, "TargetUnavailable"), isNot(scheduling.ConditionStalled, ""))

	escalation := time.Since(since.Time) + 3*time.Second
	restart(t, target, "--escalate-after="+escalation.String())
	record := tenant.AwaitRecord(target.Name, settings, h.Failed(onUpdate, workload.ReasonTargetUnavailable, operator))
	equal(t, "the failure's start", since, record.Error.Since)
	if age := time.Since(since.Time); age < escalation {
		t.Errorf("it escalated after %s, not %s", age, escalation)
	}
	tenant.AwaitPlacement(is(scheduling.ConditionStalled, "TargetUnavailable", "the operator must act"))

	proxy.Inject(nil)
	tenant.AwaitPlacement(h.Ready, h.NoErrors)
	tenant.AwaitRest()
}

func TestSyncerLosesItsRightsAndItsCredentials(t *testing.T) {
	t.Parallel()
	provider, cluster, settings := h.Shared(t), h.On(t, east), h.ConfigMap("settings")
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps"}}).Start("--hold=1s")
	tenant, home := provider.TenantOn(target.Name), setup.SyncerNamespace(target.Name)
	grant := func(verbs ...string) {
		t.Helper()
		var role rbacv1.ClusterRole
		h.Check(t, cluster.Client.Get(t.Context(), client.ObjectKey{Name: home}, &role))
		role.Rules[slices.IndexFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "configmaps") })].Verbs = verbs
		h.Check(t, cluster.Client.Update(t.Context(), &role))
	}
	// The cluster caches rights and tokens, so some edits still get through.
	editUntilRefused := func() {
		t.Helper()
		h.Eventually(t, "a refusal", func(context.Context) error {
			tenant.Apply(configMap, settings.Name, time.Now().UnixNano())
			if tenant.AwaitRecord(target.Name, settings).Error == nil {
				time.Sleep(h.MaxBackoff / 4)
				return errors.New("the edit went through")
			}
			return nil
		})
	}
	fails := func(message string) {
		t.Helper()
		record := tenant.AwaitRecord(target.Name, settings, h.Failed(onUpdate, workload.ReasonForbidden, operator, message))
		equal(t, "the message", message, record.Error.Message)
		tenant.Recheck(settings)
		tenant.AwaitPlacement(is(scheduling.ConditionStalled, "Forbidden"))
	}
	tenant.Apply(configMap, settings.Name, 1)
	tenant.AwaitRecord(target.Name, settings, h.Synced)

	grant("get", "list", "watch")
	editUntilRefused()
	fails("the syncer may not patch configmaps on the cluster")

	// A syncer that cannot start its watch says so, although no object has changed.
	grant("get", "list", "watch", "create", "patch", "delete")
	tenant.AwaitPlacement(h.Ready, h.NoErrors)
	grant("get")
	restart(t, target)
	fails("the syncer may not list configmaps on the cluster")
	grant("get", "list", "watch", "create", "patch", "delete")
	tenant.AwaitPlacement(h.Ready, h.NoErrors)

	// A token dies with its account. The syncer takes up a new one with no restart.
	cluster.Delete(h.Named("v1", "ServiceAccount", "syncer").In(home))
	editUntilRefused()
	fails("the cluster does not accept the syncer's credentials")
	cluster.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: syncer, namespace: %s}}`, home)
	_, err := cluster.Servers.ServiceAccount(t.Context(), home, "syncer", target.ClusterKubeconfig)
	h.Check(t, err)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0), h.NoErrors)
	tenant.AwaitRest()
}
