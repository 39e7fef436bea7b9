package targets_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestMoveRunsNothingTwice(t *testing.T) {
	t.Parallel()
	tenant, old, next := h.NewTenant(t), h.On(t, east), h.On(t, west)
	const podSpec = `spec: {restartPolicy: Never, containers: [{name: app, image: nginx}]}`
	const pod = `template: {` + podSpec + `}`
	nightly, job, balancer := h.Named("batch/v1", "CronJob", "nightly"), h.Named("batch/v1", "Job", "long"), h.Named("v1", "Service", "web")
	setStatus := func(cluster *h.Cluster, copied h.Object, status string) {
		t.Helper()
		h.Check(t, cluster.Client.Status().Patch(t.Context(), cluster.Await(copied), client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
	}
	const address = `{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}`
	tenant.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {` + pod + `}}}}`)
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: long}, spec: {template: {metadata: {labels: {sandbox.landfall/manual: "true"}}, ` + podSpec + `}}}`)
	// This has never run, so it goes along.
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: later}, spec: {suspend: true, ` + pod + `}}`)
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
	// No cluster takes this, so it holds nothing.
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {ports: [{port: 99999}]}}`)
	setStatus(old, tenant.Copy(east, balancer), address)
	tenant.AwaitPlacement(h.Counts(5, 0, 1))
	old.Await(tenant.Copy(east, job), h.Field("1", "status", "active"))

	moveTo(tenant, west)
	tenant.AwaitRecord(west, job, h.State(workload.StatePending))
	standby := next.Await(tenant.Copy(west, nightly), h.Field("true", "spec", "suspend"))
	tenant.AwaitPlacement(h.Counts(4, 1, 1), migrating(scheduling.ReasonNewTargetPending))
	wantAbsent(old.User, tenant.Copy(east, h.Named("batch/v1", "Job", "later")))

	old.Kubectl("label", "pods", "--all", "--namespace", tenant.ClusterNamespace(east, "default"), "sandbox.landfall/manual-")
	tenant.Await(job, h.Field("1", "status", "succeeded"))
	tenant.AwaitPlacement(h.Counts(5, 0, 1), migrating(scheduling.ReasonNewTargetUnhealthy, "Service default/web"))
	old.Await(tenant.Copy(east, nightly), h.Field("false", "spec", "suspend"))

	setStatus(next, tenant.Copy(west, balancer), address)
	tenant.AwaitPlacement(h.Roles("west=Active"))
	if running := next.Await(tenant.Copy(west, nightly), h.Field("false", "spec", "suspend")); running.GetUID() == standby.GetUID() {
		t.Error("the CronJob was resumed, and so would catch up on the last run")
	}
	if attempts := next.Attempts(tenant.Copy(west, job)); attempts != 0 {
		t.Errorf("the Job was written %d times to west", attempts)
	}
}

func TestOrphanedPodsStay(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	tenant.Apply(statefulSet)
	tenant.AwaitPlacement(h.Healthy, h.Counts(2, 0, 0))
	kept := keep(cluster, tenant.Copy(east, h.Named("v1", "Pod", "db-0")))

	tenant.Kubectl("delete", "statefulset", db.Name, "--cascade=orphan")
	cluster.AwaitGone(tenant.Copy(east, db))
	tenant.Apply(statefulSet)
	tenant.Await(db, h.Field("1", "status", "readyReplicas"))
	kept()
}
