package failures_test

import (
	"context"
	"errors"
	"fmt"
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
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const manual = `metadata: {labels: {app: a, ` + sandbox.ManualLabel + `: "true"}}`

// kubelet plays that part for the one pod of a namespace that has the manual label.
type kubelet struct {
	*h.Cluster
	namespace string
}

func (k kubelet) pod() (pod *corev1.Pod) {
	k.T.Helper()
	h.Eventually(k.T, "a scheduled pod", func(ctx context.Context) error {
		var pods corev1.PodList
		if err := k.Client.List(ctx, &pods, client.InNamespace(k.namespace), client.HasLabels{sandbox.ManualLabel}); err != nil {
			return err
		}
		if len(pods.Items) != 1 || pods.Items[0].Spec.NodeName == "" {
			return fmt.Errorf("there are %d, or it has no node", len(pods.Items))
		}
		pod = &pods.Items[0]
		return nil
	})
	return pod
}

func (k kubelet) setStatus(status string, args ...any) {
	k.T.Helper()
	h.Check(k.T, k.Client.Status().Patch(k.T.Context(), k.pod(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":`+status+`}`, args...))))
}

func (k kubelet) warn(reason, message string) {
	k.T.Helper()
	pod := k.pod()
	h.Check(k.T, k.Client.Create(k.T.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: k.namespace, GenerateName: "pod-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: k.namespace, Name: pod.Name, UID: pod.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	}))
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
	node := kubelet{h.On(t, east), tenant.ClusterNamespace(east, "default")}
	tenant.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {progressDeadlineSeconds: 1, selector: {matchLabels: {app: a}}, template: {%s, spec: {%s}}}}`, manual, nginx)

	node.warn("FailedMount", `MountVolume.SetUp failed for volume "a" : configmap "app" not found`)
	awaitUnhealthy(tenant, app, workload.HealthReasonMountFailed, `configmap "app" not found`)
	node.warn("FailedMount", `MountVolume.SetUp failed for volume "b" : secret "tls" not found`)
	awaitUnhealthy(tenant, app, workload.HealthReasonMountFailed, `secret "tls" not found`)

	const container = `{"phase":"Running","conditions":[{"type":"Ready","status":%q}],"containerStatuses":[{"name":"app","image":"nginx",%s}]}`
	node.setStatus(container, "False", `"state":{"running":{}}`)
	node.warn("Unhealthy", `Readiness probe failed: Get "http://10.1.2.3:8080/helth": connection refused`)
	awaitUnhealthy(tenant, app, workload.HealthReasonProbeFailing, "Readiness probe failed", "connection refused")

	node.setStatus(container, "True", fmt.Sprintf(`"ready":true,"restartCount":37,"state":{"running":{}},"lastState":{"terminated":{"exitCode":137,"reason":"OOMKilled","finishedAt":%q}}`,
		time.Now().UTC().Format(time.RFC3339)))
	tenant.AwaitPlacement(h.Ready, h.Healthy)
	tenant.AwaitRecord(east, app, warns("restarted lately (37 in all)", "OOMKilled"))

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
	node := kubelet{h.On(t, east), tenant.ClusterNamespace(east, "default")}
	tenant.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: correct-horse}}`)
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 0, template: {%s, spec: {restartPolicy: Never, %s}}}}`, manual, nginx)
	tenant.AwaitPlacement(h.Counts(3, 0, 0))
	node.setStatus(`{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	tenant.AwaitPlacement(h.Healthy)
	wait := func(timeout string) string {
		output, err := tenant.Account.KubectlCommand(t.Context(), "placement", "wait", "job/migrate", "--for=complete", "--timeout", timeout).CombinedOutput()
		return fmt.Sprint(string(output), err)
	}
	h.Check(t, h.Says(wait("0"), "0/1 complete", "exit status 2"))

	node.setStatus(`{"phase":"Failed","containerStatuses":[{"name":"app","image":"nginx","state":{"terminated":{"exitCode":3,"message":"cannot log in with correct-horse"}}}]}`)
	says := []string{"backoff limit", "exited with code 3", "cannot log in with [redacted]"}
	awaitUnhealthy(tenant, task, workload.HealthReasonFinished, says...)
	h.Check(t, node.Client.Delete(t.Context(), node.pod()))
	tenant.AwaitRest(task)
	h.Check(t, h.Says(wait(h.Patience.String()), append(says, "exit status 1")...))
}

func TestCronJobIsUnhealthyUntilARunSucceeds(t *testing.T) {
	t.Parallel()
	tenant, cluster, nightly := h.NewTenant(t), h.On(t, east), h.Named("batch/v1", "CronJob", "nightly")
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
	awaitUnhealthy(tenant, nightly, workload.HealthReasonRunFailed, "its last run has failed", "deadline", "violates PodSecurity")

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
	const statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %s}, spec: {selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: a}}, spec: {%s}}, %s}}`
	tenant.Apply(statefulSet, db.Name, nginx+", nodeSelector: {gpu: large}", "")
	awaitUnhealthy(tenant, db, workload.HealthReasonUnschedulable)
	tenant.Patch(db, `{"spec":{"template":{"spec":{"nodeSelector":null}}}}`)
	awaitUnhealthy(tenant, db, workload.HealthReasonOutdatedPod, `the pod "db-0" is of an earlier revision`)

	t.Log("The plugin's advice works")
	tenant.Delete(db)
	tenant.Apply(statefulSet, db.Name, nginx, "")
	tenant.Kubectl("placement", "wait", "--timeout", h.Patience.String())

	store := h.Named("apps/v1", "StatefulSet", "store")
	tenant.Apply(statefulSet, store.Name, nginx,
		`volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: standrad, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)
	awaitUnhealthy(tenant, store, workload.HealthReasonClaimUnbound, "data-store-0", `"standrad" not found`)
	tenant.AwaitRecord(east, store, onCluster(workload.OnCluster{Claims: []workload.MadeClaim{{Name: "data-store-0"}}}))
}

func TestWhatHasNoPodsCanFailToo(t *testing.T) {
	t.Parallel()
	tenant, cluster, balancer, autoscaler := h.NewTenant(t), h.On(t, east), serviceNamed("web"), h.Named("autoscaling/v2", "HorizontalPodAutoscaler", "web")
	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}`)
	awaitUnhealthy(tenant, balancer, workload.HealthReasonNoAddress, "has no address")
	var copied corev1.Service
	h.Check(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: tenant.ClusterNamespace(east, "default"), Name: balancer.Name}, &copied))
	tenant.AwaitRecord(east, balancer, onCluster(workload.OnCluster{NodePorts: []workload.NodePort{{Port: 80, Protocol: "TCP", NodePort: copied.Spec.Ports[0].NodePort}}}))
	h.Check(t, cluster.Client.Status().Patch(t.Context(), &copied, client.RawPatch(types.MergePatchType, []byte(`{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`))))

	tenant.Apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	awaitUnhealthy(tenant, autoscaler, workload.HealthReasonCannotScale, `"web" not found`)
	tenant.Apply(deployment, "web", nginx)
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(4, 0, 0))
}

func TestOperatorsRuleJudgesAKind(t *testing.T) {
	t.Parallel()
	provider, cluster, nest := h.Shared(t), h.On(t, east), h.Nest("a")
	target := provider.AddTarget(east, cluster.DefineNests())
	tenant := provider.TenantOn(target.Name)
	h.Check(t, tenant.CreateNest(t.Context(), nest, 1))
	tenant.AwaitPlacement(h.Healthy, h.Counts(2, 0, 0))

	setRule := func(expressions string) {
		provider.Patch(h.SyncTarget(target.Name), `{"spec":{"healthRules":[{"group":%q,"kind":%q,%s}]}}`, nest.Group, nest.Kind, expressions)
	}
	setRule(`"current":"false","failed":"!has(spec.eggs)","message":"metadata.name + ' has no eggs'"`)
	tenant.AwaitPlacement(isNot(scheduling.ConditionHealthy, "Failed", "a has no eggs"))
	setRule(`"current":"has(metadata.name)"`)
	tenant.AwaitPlacement(h.Healthy)
}
