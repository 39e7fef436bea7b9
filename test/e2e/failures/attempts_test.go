package failures_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// awaitsResult describes a Placement whose one failed object is being tried anew.
var awaitsResult = []h.PlacementCheck{
	h.Counts(1, 1, 0), readsAs(kstatus.InProgressStatus),
	is(scheduling.ConditionReconciling, ""), isNot(scheduling.ConditionStalled, ""),
	h.Condition(scheduling.ConditionReady, metav1.ConditionUnknown, ""),
	func(p *scheduling.Placement) error {
		if listed := p.Status.Targets[0].Errors; len(listed) != 1 || !listed[0].Stale {
			return errors.New("want the earlier error listed as stale")
		}
		return nil
	},
}

// phases sums up a Placement's updates as the changes of Stalled and Reconciling.
func phases(updates []*scheduling.Placement) (seen []string) {
	for _, p := range updates {
		var on []string
		for _, name := range []string{scheduling.ConditionStalled, scheduling.ConditionReconciling, scheduling.ConditionReady} {
			if meta.IsStatusConditionTrue(p.Status.Conditions, name) {
				on = append(on, name)
			}
		}
		seen = append(seen, strings.Join(on, "+"))
	}
	return slices.Compact(seen)
}

func TestBreakRetryAndRepairADeployment(t *testing.T) {
	t.Parallel()
	tenant, cluster, app := h.NewTenant(t), h.On(t, east), h.Deployment("web")
	webhook, copied := cluster.StartWebhook(tenant.ClusterNamespace(east, "default")), tenant.Copy(east, app)
	tenant.Apply(deployment, app.Name, nginx)
	running := tenant.AwaitRecord(east, app, h.Synced).AppliedRevision
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(2, 0, 0), readsAs(kstatus.CurrentStatus))

	// The Deployment loses its spec.
	tenant.PatchChecked(app, `{"spec":null}`)
	record := tenant.AwaitRecord(east, app, h.Failed(onUpdate, workload.ReasonInvalid, user))
	equal(t, "the applied revision", running, record.AppliedRevision)
	equal(t, "the retry policy", workload.RetryPaused, record.Error.Retry)
	h.Check(t, h.Says(strings.Join(fieldsOf(record), " "), "spec.selector", "spec.template.spec.containers"))
	stalled := []h.PlacementCheck{
		h.Counts(1, 0, 1), h.Healthy, readsAs(kstatus.FailedStatus), isNot(scheduling.ConditionReconciling, ""),
		is(scheduling.ConditionStalled, "Invalid"), isNot(scheduling.ConditionReady, "Invalid", "still runs an older revision"),
	}
	tenant.AwaitPlacement(stalled...)
	tenant.Await(app, syncedCondition("Invalid", "still runs an older revision", "spec.selector"), h.Field("1", "status", "availableReplicas"))
	awaitEvents(tenant, app, "Warning Invalid")
	attempts := cluster.Attempts(copied)

	// A colleague with rights in this namespace only can read the cause.
	colleague := memberOfDefault(tenant)
	h.Check(t, h.Says(colleague.Kubectl("get", "syncrecords"), "Failed", "Invalid", "spec.selector: Required value"))
	h.Check(t, h.Says(colleague.Kubectl("describe", "deployment", app.Name), "Warning", "spec.selector: Required value"))
	if _, err := colleague.Find(t.Context(), h.Placement("default")); !apierrors.IsForbidden(err) {
		t.Errorf("the colleague should not see the Placement: %v", err)
	}
	tenant.AwaitRest(app)
	equal(t, "attempts while paused", attempts, cluster.Attempts(copied))

	// A requested retry is one attempt, and is pending until the cluster answers it.
	history, release := tenant.Watch("default"), hold(webhook)
	tenant.Patch(h.Placement("default"), `{"metadata":{"annotations":{%q:"once more"}}}`, scheduling.RetryAnnotation)
	tenant.AwaitPlacement(awaitsResult...)
	release()
	tenant.AwaitPlacement(stalled...)
	// The first update is the annotation itself, which the hub has not seen.
	equal(t, "the updates of a retry", []string{"Stalled", "Reconciling", "Stalled"}, phases(history.Updates()))
	tenant.AwaitRest(app)
	equal(t, "attempts after a retry", attempts+1, cluster.Attempts(copied))

	// The repair is never taken for a failure.
	history, release = tenant.Watch("default"), hold(webhook)
	tenant.Apply(deployment, app.Name, nginx)
	tenant.AwaitPlacement(awaitsResult...)
	release()
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.NoErrors, readsAs(kstatus.CurrentStatus))
	equal(t, "the updates of a repair", []string{"Reconciling", "Ready"}, phases(history.Updates()))
	tenant.Await(app, syncedCondition(""))
	awaitEvents(tenant, app, "Warning Invalid", "Normal Synced")
	tenant.AwaitRest(app)
}

func memberOfDefault(tenant *h.Tenant) *h.User {
	t, name := tenant.T, sandbox.Stranger(0)
	t.Helper()
	tenant.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: colleague}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kcp:workspace:access"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: colleague}
rules: [{apiGroups: ["", apps, workload.kcp.io], resources: [events, deployments, syncrecords], verbs: [get, list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: colleague}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: colleague}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]`, name)
	account, err := h.Box.KCP.Account(name, tenant.Workspace.Path)
	h.Check(t, err)
	colleague := h.As(t, account)
	h.Eventually(t, "the colleague's rights", func(ctx context.Context) error {
		return colleague.Client.List(ctx, &workload.SyncRecordList{}, client.InNamespace("default"))
	})
	return colleague
}

func TestObjectMadeAgainInheritsNoResult(t *testing.T) {
	t.Parallel()
	tenant, cluster, app := h.NewTenant(t), h.On(t, east), h.Deployment("web")
	webhook := cluster.StartWebhook(tenant.ClusterNamespace(east, "default"))
	remake := func(pod string) {
		t.Helper()
		release := hold(webhook)
		defer release()
		tenant.Delete(app)
		tenant.Apply(deployment, app.Name, pod)
		tenant.AwaitPlacement(h.Counts(1, 1, 0), h.NoErrors, readsAs(kstatus.InProgressStatus))
		h.Check(t, h.Field("<nil>", "status", "availableReplicas")(tenant.Get(app)))
	}
	tenant.Apply(deployment, app.Name, nginx)
	tenant.AwaitPlacement(h.Counts(2, 0, 0), h.Healthy)

	// Both objects have the generation 1, so only the UID tells them apart.
	confirm := tenant.Foresee(deployment, app.Name, "containers: []")
	remake("containers: []")
	record := tenant.AwaitRecord(east, app, h.Failed(onCreate, workload.ReasonInvalid, user))
	if confirm(); record.AppliedRevision != "" || record.Health != nil {
		t.Errorf("the record has the old object's result: %+v", record)
	}
	cluster.AwaitGone(tenant.Copy(east, app))
	tenant.AwaitPlacement(h.Counts(1, 0, 1))

	remake(nginx)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(2, 0, 0), h.NoErrors)
	tenant.AwaitRest(app)
}
