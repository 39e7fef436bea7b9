package failures_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const manual = `metadata: {labels: {app: a, ` + sandbox.ManualLabel + `: "true"}}`

func kubeletOf(tenant *h.Tenant) h.Kubelet {
	return h.Kubelet{Cluster: h.On(tenant.T, east), Namespace: tenant.ClusterNamespace(east, "default"), Labels: map[string]string{sandbox.ManualLabel: "true"}}
}

// developer has rights in the namespace default only.
type developer struct {
	*h.User
	tenant *h.Tenant
}

func developerOf(tenant *h.Tenant) developer {
	return developer{tenant.Developer("default", `{apiGroups: [requests.workload.kcp.io], resources: ["*"], verbs: [create, get, delete]}`), tenant}
}

func (d developer) plugin(args ...string) string {
	d.T.Helper()
	printed, err := d.Account.Run(d.T.Context(), binaries.Checkout, binaries.Plugin, args...)
	h.Check(d.T, err)
	return printed
}

// traces requires that the records show an object as unwell, and that one more command tells why. It returns what that has printed.
func (d developer) traces(object h.Object, reason workload.HealthReason, says ...string) string {
	d.T.Helper()
	awaitUnhealthy(d.tenant, object, reason, says...)
	if table := d.Kubectl("get", "syncrecords"); !regexp.MustCompile(object.Kind + ` +` + object.Name + ` .* (InProgress|Failed) `).MatchString(table) {
		d.T.Errorf("%s looks well:\n%s", object, table)
	}
	status := d.plugin("status")
	h.Check(d.T, h.Says(status, append(says, object.String())...))
	return status
}

// obeys runs the one command that a status gives.
func (d developer) obeys(status string) string {
	d.T.Helper()
	_, command, _ := strings.Cut(status, ": kubectl placement ")
	command, _, _ = strings.Cut(command, "\n")
	return d.plugin(strings.Fields(command)...)
}

func onCluster(want workload.OnCluster) h.RecordCheck {
	return func(record *workload.RecordStatus) error {
		if diff := cmp.Diff(&want, record.OnCluster); diff != "" {
			return fmt.Errorf("onCluster differs (-want +got):\n%s", diff)
		}
		return nil
	}
}

func TestCausesThatOnlyEventsTell(t *testing.T) {
	t.Parallel()
	tenant, app := h.NewTenant(t), h.Deployment("web")
	dev := developerOf(tenant)
	node := kubeletOf(tenant)
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {progressDeadlineSeconds: 1, selector: {matchLabels: {app: a}}, template: {%s, spec: {%s}}}}`, manual, nginx)

	node.Warn("FailedMount", `MountVolume.SetUp failed for volume "a" : configmap "app" not found`)
	dev.traces(app, workload.HealthReasonMountFailed, `configmap "app" not found`)
	node.Warn("FailedMount", `MountVolume.SetUp failed for volume "b" : secret "tls" not found`)
	dev.traces(app, workload.HealthReasonMountFailed, `secret "tls" not found`)

	const container = `{"phase":"Running","conditions":[{"type":"Ready","status":%q}],"containerStatuses":[{"name":"app","image":"nginx",%s}]}`
	node.SetStatus(container, "False", `"state":{"running":{}}`)
	node.Warn("Unhealthy", `Readiness probe failed: Get "http://10.1.2.3:8080/helth": connection refused`)
	dev.traces(app, workload.HealthReasonProbeFailing, "Readiness probe failed", "connection refused")
	node.SetStatus(container, "False", `"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":1,"message":"no such table"}}`)
	h.Check(t, h.Says(dev.obeys(dev.traces(app, workload.HealthReasonContainerFailing, "code 1", "no such table")), "this log is simulated"))
	node.SetStatus(container, "False", `"state":{"waiting":{"reason":"CrashLoopBackOff"}},"lastState":{"terminated":{"exitCode":0}}`)
	node.Warn("Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 500")
	dev.traces(app, workload.HealthReasonProbeFailing, "Liveness probe failed", "500")

	t.Log("An evicted pod, and another's with the same labels, are not blamed")
	node.SetStatus(`{"phase":"Failed","reason":"Evicted"}`)
	node.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: other, namespace: %s, labels: {app: a, %s: "true"}}, spec: {%s}}`, node.Namespace, sandbox.CrashLabel, nginx)

	node.SetStatus(container, "True", fmt.Sprintf(`"ready":true,"restartCount":37,"state":{"running":{}},"lastState":{"terminated":{"exitCode":137,"reason":"OOMKilled","finishedAt":%q}}`,
		time.Now().UTC().Format(time.RFC3339)))
	tenant.AwaitPlacement(h.Ready, h.Healthy)
	tenant.AwaitRecord(east, app, warns("restarted lately (37 in all)", "OOMKilled"))
	h.Check(t, h.Says(dev.plugin("status"), "37 in all"))

	t.Log("A rollout passes its deadline, and wait follows the fix")
	tenant.Patch(app, `{"spec":{"template":{"spec":{"nodeSelector":{"gpu":"large"}}}}}`)
	tenant.AwaitRecord(east, app, h.Synced, func(record *workload.RecordStatus) error {
		if record.Health.Status != workload.HealthFailed || len(record.Warnings) > 0 {
			return errors.New("want the health Failed, and no warning of the pod before")
		}
		return nil
	})
	tenant.Patch(app, `{"spec":{"progressDeadlineSeconds":600,"template":{"spec":{"nodeSelector":null}}}}`)
	tenant.Kubectl("placement", "wait", "deployment/web", "--timeout", h.Patience.String())
}

func TestJobSaysHowItsContainerEnded(t *testing.T) {
	t.Parallel()
	tenant, task := h.NewTenant(t), jobNamed("migrate")
	dev := developerOf(tenant)
	node := kubeletOf(tenant)
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: correct-horse}}`)
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 0, template: {%s, spec: {restartPolicy: Never, %s}}}}`, manual, nginx)
	tenant.AwaitPlacement(h.Counts(3, 0, 0))
	node.SetStatus(`{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	tenant.AwaitPlacement(h.Healthy)
	wait := func(timeout string) string {
		output, err := tenant.Account.KubectlCommand(t.Context(), "placement", "wait", "job/migrate", "--for=complete", "--timeout", timeout).CombinedOutput()
		return fmt.Sprint(string(output), err)
	}
	h.Check(t, h.Says(wait("0"), "0/1 complete", "exit status 2"))

	pod := node.SetStatus(`{"phase":"Failed","containerStatuses":[{"name":"app","image":"nginx","state":{"terminated":{"exitCode":3,"message":"cannot log in with correct-horse"}}}]}`)
	says := []string{"backoff limit", "exited with code 3", "cannot log in with [redacted]"}
	h.Check(t, h.Says(dev.obeys(dev.traces(task, workload.HealthReasonFinished, says...)), "this log is simulated"))
	h.Check(t, node.Client.Delete(t.Context(), pod))
	tenant.AwaitRest(task)
	h.Check(t, h.Says(wait(h.Patience.String()), append(says, "exit status 1")...))
}

func TestCronJobIsUnhealthyUntilARunSucceeds(t *testing.T) {
	t.Parallel()
	tenant, cluster, nightly := h.NewTenant(t), h.On(t, east), h.Named("batch/v1", "CronJob", "nightly")
	dev := developerOf(tenant)
	tenant.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
		spec: {schedule: "0 0 29 2 *", jobTemplate: {spec: {activeDeadlineSeconds: 3, template: {spec: {restartPolicy: Never, hostNetwork: true, %s}}}}}}`, nginx)
	tenant.AwaitPlacement(h.Healthy, h.Counts(2, 0, 0))
	// A schedule has runs at least a minute apart, so this makes them as the controller would.
	run := func(minutes int64) string {
		name := fmt.Sprint("nightly-", time.Now().Unix()/60+minutes)
		cluster.Kubectl("create", "job", name, "--from=cronjob/nightly", "--namespace", tenant.ClusterNamespace(east, "default"))
		return name
	}
	failed := run(1)
	dev.traces(nightly, workload.HealthReasonRunFailed, "its last run has failed", "deadline", "violates PodSecurity")
	h.Check(t, h.Says(dev.plugin("status", "cronjob/nightly"), "Job "+failed+": Failed"))

	tenant.Patch(nightly, `{"spec":{"jobTemplate":{"spec":{"activeDeadlineSeconds":600,"template":{"spec":{"hostNetwork":null}}}}}}`)
	cluster.Await(tenant.Copy(east, nightly), h.Field("600", "spec", "jobTemplate", "spec", "activeDeadlineSeconds"))
	awaitUnhealthy(tenant, nightly, workload.HealthReasonRunFailed, "violates PodSecurity")
	succeeded := run(2)
	tenant.AwaitRecord(east, nightly, onCluster(workload.OnCluster{Runs: []workload.Run{{Name: succeeded, Phase: workload.RunSucceeded}, {Name: failed, Phase: workload.RunFailed}}}))
	tenant.AwaitPlacement(h.Ready, h.Healthy)
}

func TestStatefulSetSaysWhatIsInItsWay(t *testing.T) {
	t.Parallel()
	tenant, db := h.NewTenant(t), h.Named("apps/v1", "StatefulSet", "db")
	dev := developerOf(tenant)
	const statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: a}}, spec: {%s}}, %s}}`
	tenant.Apply(statefulSet, db.Name, nginx+", nodeSelector: {gpu: large}", "")
	awaitUnhealthy(tenant, db, workload.HealthReasonUnschedulable)
	tenant.Patch(db, `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`)
	h.Check(t, h.Says(dev.obeys(dev.traces(db, workload.HealthReasonOutdatedPod, `the pod "db-0" is of an earlier revision`)), "pod/db-0 restarted"))
	tenant.AwaitPlacement(h.Healthy)

	tenant.Patch(db, `{"spec":{"updateStrategy":{"type":"OnDelete"},"template":{"metadata":{"annotations":{"edition":"2"}}}}}`)
	dev.obeys(dev.traces(db, workload.HealthReasonOutdatedPod, "OnDelete"))
	tenant.AwaitPlacement(h.Healthy)

	store := h.Named("apps/v1", "StatefulSet", "store")
	const claims = `volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`
	tenant.Apply(statefulSet, store.Name, nginx, fmt.Sprintf(claims, "standrad"))
	status := dev.traces(store, workload.HealthReasonClaimUnbound, "data-store-0", `"standrad" not found`)
	h.Check(t, h.Says(status, "PersistentVolumeClaim data-store-0: Pending"))

	t.Log("Once the tenant has deleted the claim, the fix runs, and no volume counts as lost")
	history := tenant.Watch(sandbox.DefaultPlacement)
	tenant.Delete(store)
	tenant.AwaitNoRecord(east, store)
	h.Check(t, h.Says(dev.obeys(status), "data-store-0 deleted"))
	tenant.Apply(statefulSet, store.Name, nginx, fmt.Sprintf(claims, sandbox.StorageClass))
	tenant.AwaitRecord(east, store, onCluster(workload.OnCluster{Claims: []workload.MadeClaim{{Name: "data-store-0", Bound: true}}}))
	tenant.AwaitPlacement(h.Ready, h.Healthy)

	t.Log("One that is in use stays, and so does the operator's")
	h.On(t, east).Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: operators-backup-1, namespace: %s},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, tenant.ClusterNamespace(east, "default"))
	tenant.AwaitRecord(east, h.Namespace("default"), func(record *workload.RecordStatus) error {
		return h.Says(fmt.Sprint(record.VolumeClaims), "operators-backup-1")
	})
	for name, cause := range map[string]string{"data-store-0": "a pod still uses the claim", "operators-backup-1": "NotFound"} {
		_, err := dev.Account.Run(t.Context(), binaries.Checkout, binaries.Plugin, "delete", "pvc", name)
		h.Check(t, h.Says(fmt.Sprint(err), cause))
	}
	for _, update := range history.Updates() {
		h.Check(t, h.NoErrors(update))
	}
}

func TestWhatHasNoPodsCanFailToo(t *testing.T) {
	t.Parallel()
	tenant, cluster, balancer, autoscaler := h.NewTenant(t), h.On(t, east), serviceNamed("web"), h.Named("autoscaling/v2", "HorizontalPodAutoscaler", "web")
	dev := developerOf(tenant)
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
	dev.traces(balancer, workload.HealthReasonNoAddress, "has no address")
	var copied corev1.Service
	h.Check(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: tenant.ClusterNamespace(east, "default"), Name: balancer.Name}, &copied))
	tenant.AwaitRecord(east, balancer, onCluster(workload.OnCluster{NodePorts: []workload.NodePort{{Port: 80, Protocol: "TCP", NodePort: copied.Spec.Ports[0].NodePort}}}))
	h.Check(t, h.Says(dev.plugin("status", "service/web"), fmt.Sprint("node port ", copied.Spec.Ports[0].NodePort)))
	h.Check(t, cluster.Client.Status().Patch(t.Context(), &copied, client.RawPatch(types.MergePatchType, []byte(`{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`))))

	tenant.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	dev.traces(autoscaler, workload.HealthReasonCannotScale, `"web" not found`)
	tenant.Apply(deployment, "web", nginx)
	tenant.Apply(claim, "data", "null", "1Gi")
	tenant.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(6, 0, 0))
	h.Check(t, h.Says(dev.plugin("status", "pvc/data"), "Storage class: "+sandbox.StorageClass))
	h.Check(t, h.Says(dev.plugin("status"), "Ingress default/web", "it has no address"))
}

func TestOperatorsRuleJudgesAKind(t *testing.T) {
	t.Parallel()
	provider, cluster, nest := h.Shared(t), h.On(t, east), h.Nest("a")
	target := provider.AddTarget(east, cluster.DefineNests())
	tenant := provider.TenantOn(target.Name)
	h.Check(t, tenant.CreateNest(t.Context(), nest, 1))
	tenant.AwaitPlacement(h.Healthy, h.Counts(2, 0, 0))

	t.Log("Without a rule, a condition about an earlier generation does not count")
	cluster.Patch(tenant.Copy(target.Name, nest), `{"status":{"conditions":[{"type":"Ready","status":"True","observedGeneration":1}]}}`)
	tenant.AwaitPlacement(h.Condition(scheduling.ConditionHealthy, metav1.ConditionUnknown, ""))
	h.Check(t, h.Says(developerOf(tenant).plugin("status"), nest.String(), "its condition Ready is about an earlier revision"))

	setRule := func(expressions string) {
		provider.Patch(h.SyncTarget(target.Name), `{"spec":{"healthRules":[{"group":%q,"kind":%q,%s}]}}`, nest.Group, nest.Kind, expressions)
	}
	setRule(`"current":"false","failed":"!has(spec.eggs)","message":"metadata.name + ' has no eggs'"`)
	tenant.AwaitPlacement(isNot(scheduling.ConditionHealthy, "Failed", "a has no eggs"))
	setRule(`"current":"has(metadata.name)"`)
	tenant.AwaitPlacement(h.Healthy)
}
