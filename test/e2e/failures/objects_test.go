package failures_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestRefusalsOfTheObjectItself(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	namespace := tenant.ClusterNamespace(east, "default")

	// The cluster's refusal dumps the whole pod template.
	migrate := jobNamed("migrate")
	tenant.Apply(job, migrate.Name, nginx)
	tenant.AwaitRecord(east, migrate, h.Synced)
	tenant.ApplyChecked(job, migrate.Name, "containers: [{name: app, image: busybox}]")
	record := tenant.AwaitRecord(east, migrate, h.Failed(onUpdate, workload.ReasonImmutable, user))
	equal(t, "the message", "spec.template: field is immutable", record.Error.Message)
	equal(t, "the fields", []string{"spec.template"}, fieldsOf(record))
	equal(t, "the retry policy", workload.RetryPaused, record.Error.Retry)

	// These annotations just fit in kcp, and leave no room for those that mark a copy.
	large := h.ConfigMap("large")
	tenant.ApplyChecked(`{apiVersion: v1, kind: ConfigMap, metadata: {name: large, annotations: {notes: %s}}}`, strings.Repeat("x", 256<<10-100))
	record = tenant.AwaitRecord(east, large, h.Failed(onCreate, workload.ReasonTooLarge, user, "metadata.annotations"))
	equal(t, "the retry policy", workload.RetryPaused, record.Error.Retry)

	const nodePort = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: NodePort, ports: [{port: 80, protocol: TCP, nodePort: 30007}]}}`
	front, taken := serviceNamed("front"), h.ConfigMap("taken")
	cluster.Apply(nodePort, "squatter")
	cluster.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, namespace: %s}, data: {value: theirs}}`, namespace)
	tenant.ApplyChecked(nodePort, front.Name)
	tenant.ApplyChecked(configMap, taken.Name, "ours")
	tenant.AwaitRecord(east, front, h.Failed(onCreate, workload.ReasonConflict, user, "spec.ports[0].nodePort", "already allocated"))
	tenant.AwaitRecord(east, taken, h.Failed(onCreate, workload.ReasonConflict, user, "not a copy"))
	h.Check(t, h.Field("theirs", "data", "value")(cluster.Get(taken.In(namespace))))

	p := tenant.AwaitPlacement(h.Counts(1, 0, 4))
	equal(t, "the summary", &scheduling.ErrorSummary{TotalCount: 4, ErrorCountAfterTruncation: 4, ByReason: []workload.ReasonCount{
		{Reason: workload.ReasonConflict, Count: 2}, {Reason: workload.ReasonImmutable, Count: 1}, {Reason: workload.ReasonTooLarge, Count: 1},
	}}, p.Status.Targets[0].ErrorSummary)

	// Each clears in its own way: by the cluster, by deletion, and by being skipped.
	cluster.Delete(serviceNamed("squatter"))
	cluster.Delete(taken.In(namespace))
	tenant.Delete(migrate)
	tenant.Patch(large, `{"metadata":{"annotations":{%q:"true"}}}`, workload.SkipAnnotation)
	tenant.AwaitNoRecord(east, migrate)
	tenant.AwaitNoRecord(east, large)
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0), h.NoErrors)
	tenant.AwaitRest(front)
}

func TestWhatTheClusterDoesItselfIsNoFailure(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	history := tenant.Watch("default")

	// The autoscaler has no metrics, and so does no more than enforce its minimum.
	app := h.Deployment("web")
	tenant.Apply(deployment, app.Name, nginx)
	tenant.Apply(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {minReplicas: 3, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}`)

	// A Service keeps the address that the cluster gave it.
	const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, protocol: TCP}], selector: {app: %s}}}`
	front := tenant.Copy(east, serviceNamed("web"))
	tenant.Apply(service, "old")
	address, _, _ := unstructured.NestedString(cluster.Await(front).Object, "spec", "clusterIP")
	tenant.Apply(service, "web")
	cluster.Await(front, h.Field("web", "spec", "selector", "app"), h.Field(address, "spec", "clusterIP"))

	longest := h.ConfigMap(strings.Repeat("n", 253))
	tenant.Apply(configMap, longest.Name, 1)
	tenant.AwaitRecord(east, longest, h.Synced)
	cluster.Get(tenant.Copy(east, longest))

	// A Job that the cluster's TTL has removed stays away, even after an edit.
	once := jobNamed("once")
	tenant.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, %s}}}}`, nginx)
	tenant.Await(once, h.Field("1", "status", "succeeded"))
	cluster.AwaitGone(tenant.Copy(east, once))
	tenant.PatchChecked(once, `{"metadata":{"labels":{"seen":"yes"}}}`)
	record := tenant.AwaitRecord(east, once, h.Synced)
	equal(t, "the Job's health", &workload.Health{Status: workload.HealthCurrent, Reason: workload.HealthReasonFinished}, record.Health)

	cluster.Await(tenant.Copy(east, app), h.Field("3", "spec", "replicas"))
	tenant.Patch(app, `{"spec":{"minReadySeconds":1}}`)
	tenant.AwaitRecord(east, app, h.Synced)
	h.Check(t, h.Field("3", "spec", "replicas")(cluster.Get(tenant.Copy(east, app))))

	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(6, 0, 0))
	tenant.AwaitRest(once)
	h.Check(t, h.Field("3", "spec", "replicas")(cluster.Get(tenant.Copy(east, app))))
	h.Check(t, h.Field("1", "status", "succeeded")(tenant.Get(once)))
	writes, err := cluster.Servers.Writes()
	h.Check(t, err)
	runs := slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Namespace != front.Namespace || w.Name != once.Name || w.Code != http.StatusCreated
	})
	equal(t, "how often the Job was created", 1, len(runs))

	for _, onBothSides := range []h.Object{h.ConfigMap("kube-root-ca.crt"), h.Named("v1", "ServiceAccount", "default")} {
		tenant.Await(onBothSides)
		cluster.Await(tenant.Copy(east, onBothSides))
		equal(t, "attempts at "+onBothSides.String(), 0, cluster.Attempts(tenant.Copy(east, onBothSides)))
	}
	for _, p := range history.Updates() {
		h.Check(t, h.NoErrors(p))
	}

	// An edit of that Job's spec will never run, and must not look as if it had.
	tenant.PatchChecked(once, `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"busybox"}]}}}}`)
	tenant.AwaitRecord(east, once, h.Failed(onUpdate, workload.ReasonImmutable, user, "create it anew"))
}

func TestBadQuantityIsNamed(t *testing.T) {
	t.Parallel()
	tenant, app := h.NewTenant(t), h.Deployment("web")
	tenant.ApplyChecked(deployment, app.Name, "containers: [{name: app, image: nginx, resources: {limits: {cpu: 1, memory: 1GB}, requests: {cpu: 5m}}}]")
	record := tenant.AwaitRecord(east, app, h.Failed(onCreate, workload.ReasonInvalid, user, `"1GB": must be a quantity`))
	equal(t, "the fields", []string{"spec.template.spec.containers[0].resources.limits.memory"}, fieldsOf(record))
}
