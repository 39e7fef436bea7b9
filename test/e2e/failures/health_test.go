package failures_test

import (
	"encoding/json"
	"fmt"
	"testing"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// awaitUnhealthy waits until an object is applied and does not run, and the Placement says why.
func awaitUnhealthy(tenant *h.Tenant, object h.Object, reason workload.HealthReason, says ...string) {
	tenant.T.Helper()
	tenant.AwaitRecord(east, object, h.Synced, func(record *workload.RecordStatus) error {
		if !record.Health.Degraded() || record.Health.Reason != reason {
			return fmt.Errorf("want the health %s", reason)
		}
		return h.Says(record.Health.Message, says...)
	})
	p := tenant.AwaitPlacement(h.Ready, h.NoErrors, is(scheduling.ConditionSynced, ""), isNot(scheduling.ConditionStalled, ""),
		isNot(scheduling.ConditionHealthy, "", append(says, object.String())...))
	shown, err := json.Marshal([]any{p.Status, tenant.Get(object).Object["status"]})
	h.Check(tenant.T, err)
	lacks(tenant.T, "the status", shown, []string{tenant.ClusterNamespace(east, object.Namespace), "10.1.2.3"})
}

func TestPodsThatTheClusterRefuses(t *testing.T) {
	t.Parallel()
	tenant, cluster, app, task := h.NewTenant(t), h.On(t, east), h.Deployment("web"), jobNamed("task")
	namespace := tenant.ClusterNamespace(east, "default")

	// PodSecurity warns of the Deployment, and refuses its pods.
	tenant.Apply(deployment, app.Name, "containers: [{name: app, image: nginx, securityContext: {privileged: true}}]")
	tenant.AwaitRecord(east, app, h.Synced, warns("would violate PodSecurity", "privileged"))
	awaitUnhealthy(tenant, app, workload.HealthReasonPodsRefused, "violates PodSecurity")

	// The edit replaces the cluster's warning with Landfall's own.
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{port: 80}]}}`)
	tenant.Apply(deployment, app.Name, "containers: [{name: app, image: nginx, args: [db.default.svc.cluster.local]}]")
	record := tenant.AwaitRecord(east, app, h.Synced, warns("spec.template.spec.containers[0].args[0]", "will not resolve"))
	equal(t, "the number of warnings", 1, len(record.Warnings))
	tenant.AwaitPlacement(h.Ready, h.Healthy)
	tenant.Delete(app)

	setQuota(cluster, namespace, "pods: 0")
	other := h.Deployment("api")
	tenant.Apply(deployment, other.Name, nginx)
	awaitUnhealthy(tenant, other, workload.HealthReasonPodsRefused, "exceeded quota: budget")
	tenant.Delete(other)

	// A Job's refusal is only in the cluster's Events.
	tenant.Apply(job, task.Name, nginx)
	awaitUnhealthy(tenant, task, workload.HealthReasonPodsRefused, "exceeded quota: budget")
	setQuota(cluster, namespace, "pods: 9")
	tenant.Await(task, h.Field("1", "status", "succeeded"))
	tenant.AwaitPlacement(h.Ready, h.Healthy)
	tenant.AwaitRest(task)
}

func TestPodsAndClaimsThatDoNotRun(t *testing.T) {
	t.Parallel()
	tenant, cluster, app, data := h.NewTenant(t), h.On(t, east), h.Deployment("web"), claimNamed("data")
	namespace := tenant.ClusterNamespace(east, "default")
	setPod := kubeletOf(tenant).SetStatus
	const container = `{"containerStatuses":[{"name":"app","image":"nginx","state":{"waiting":{"reason":%q,"message":%q}},"lastState":{%s}}]}`

	tenant.Apply(deployment, app.Name, nginx+", nodeSelector: {gpu: large}")
	awaitUnhealthy(tenant, app, workload.HealthReasonUnschedulable, "didn't match Pod's node affinity/selector")

	tenant.Patch(app, `{"spec":{"template":{"metadata":{"labels":{%q:"true"}},"spec":{"nodeSelector":null}}}}`, sandbox.ManualLabel)
	setPod(container, "ErrImagePull", "dial tcp 10.1.2.3:443: pull access denied", "")
	awaitUnhealthy(tenant, app, workload.HealthReasonImagePullFailed, "container app cannot pull the image nginx", "pull access denied")

	// The kubelet's words for one cause take turns, which is no news.
	before := tenant.AwaitRest(app)
	setPod(container, "ImagePullBackOff", "Back-off pulling image", "")
	equal(t, "the versions after a back-off", before, tenant.AwaitRest(app))

	setPod(container, "CreateContainerConfigError", `secret "login" not found`, "")
	awaitUnhealthy(tenant, app, workload.HealthReasonContainerFailing, `cannot start: secret "login" not found`)

	// Once the Secret exists the container starts, and then crashes.
	setPod(container, "CrashLoopBackOff", "back-off 10s in pod web_"+namespace, `"terminated":{"exitCode":137,"reason":"OOMKilled"}`)
	awaitUnhealthy(tenant, app, workload.HealthReasonContainerFailing, "exited with code 137 (OOMKilled)")

	setPod(`{"phase":"Running","conditions":[{"type":"Ready","status":"True"}],"containerStatuses":[{"name":"app","image":"nginx","ready":true,"state":{"running":{}}}]}`)
	tenant.AwaitPlacement(h.Ready, h.Healthy)
	tenant.Delete(app)
	cluster.AwaitGone(tenant.Copy(east, app))

	tenant.Apply(claim, data.Name, "platinum", "1Gi")
	awaitUnhealthy(tenant, data, workload.HealthReasonClaimUnbound, `"platinum" not found`)
	tenant.Delete(data)

	task := jobNamed("task")
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: task}, spec: {activeDeadlineSeconds: 1, template: {spec: {restartPolicy: Never, nodeSelector: {gpu: large}, %s}}}}`, nginx)
	awaitUnhealthy(tenant, task, workload.HealthReasonFinished, "deadline")
	tenant.Delete(task)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(1, 0, 0))
}
