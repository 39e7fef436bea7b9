package spine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/copies"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const deployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: nginx}]}`

func TestChangesOnTheClusterAreRepaired(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	tenant.Apply(configMap, settings.Name, "colour: red")
	copied := tenant.Copy(east, settings)
	intact := cluster.Await(copied)

	for _, damage := range []string{
		`{"data":{"colour":"green"}}`,
		`{"data":null}`,
		`{"metadata":{"labels":null}}`,
		`{"metadata":{"annotations":null},"data":{"colour":"green"}}`,
		`{"metadata":{"managedFields":[{}]},"data":{"colour":"green"}}`,
	} {
		cluster.Patch(copied, "%s", damage)
		repaired := cluster.Await(copied, h.Field("red", "data", "colour"),
			h.Field(intact.GetLabels()[copies.OwnerLabel], "metadata", "labels", copies.OwnerLabel))
		if repaired.GetUID() != intact.GetUID() || !cmp.Equal(repaired.GetAnnotations(), intact.GetAnnotations()) {
			t.Fatalf("after %s the copy is %v", damage, repaired)
		}
	}
	cluster.Delete(copied)
	remade := cluster.Await(copied, h.Field("red", "data", "colour"))

	// The copy can go and return between two looks, so its UID tells that it went.
	cluster.Delete(tenant.Copy(east, h.Namespace("default")))
	cluster.Await(copied, h.Field("red", "data", "colour"), func(now *unstructured.Unstructured) error {
		if now.GetUID() == remade.GetUID() {
			return errors.New("it has not gone with its namespace")
		}
		return nil
	})
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitRest()
}

func TestObservedGenerationIsTheWorkspaces(t *testing.T) {
	t.Parallel()
	tenant, cluster, web := h.NewTenant(t), h.On(t, east), h.Deployment("web")
	tenant.Apply(deployment, web.Name, 1)
	cluster.Await(tenant.Copy(east, web))

	// Each repair adds two to the copy's generation, and nothing to the source's.
	cluster.Patch(tenant.Copy(east, web), `{"spec":{"replicas":5}}`)
	cluster.Await(tenant.Copy(east, web), h.Field("1", "spec", "replicas"))
	tenant.Apply(deployment, web.Name, 2)
	tenant.Await(web, h.Field("2", "metadata", "generation"), h.Field("2", "status", "observedGeneration"), h.Field("2", "status", "readyReplicas"))
	if generation := cluster.Get(tenant.Copy(east, web)).GetGeneration(); generation <= 2 {
		t.Errorf("the copy's generation is %d, so nothing was translated", generation)
	}

	// A refused revision is never reported as observed, so "kubectl rollout status" keeps waiting.
	tenant.Patch(web, `{"spec":{"minReadySeconds":-1}}`)
	tenant.AwaitRecord(east, web, h.State(workload.StateFailed))
	tenant.AwaitRest(web)
	tenant.Await(web, h.Field("3", "metadata", "generation"), h.Field("2", "status", "observedGeneration"))
}

func TestEveryDefaultKindSyncs(t *testing.T) {
	t.Parallel()
	tenant, cluster := h.NewTenant(t), h.On(t, east)
	const pod = `template: {metadata: {labels: {app: a}}, spec: {restartPolicy: %s, containers: [{name: app, image: nginx}]}}`
	objects := map[h.Object]string{
		h.Named("apps/v1", "Deployment", "a"):  `spec: {selector: {matchLabels: {app: a}}, ` + pod + `}`,
		h.Named("apps/v1", "StatefulSet", "a"): `spec: {selector: {matchLabels: {app: a}}, ` + pod + `}`,
		h.Named("batch/v1", "Job", "a"):        `spec: {` + pod + `}`,
		h.Named("batch/v1", "CronJob", "a"):    `spec: {schedule: "@yearly", jobTemplate: {spec: {` + pod + `}}}`,

		h.Named("v1", "Service", "a"):                             `spec: {ports: [{port: 80}]}`,
		h.Named("networking.k8s.io/v1", "Ingress", "a"):           `spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}`,
		h.Named("networking.k8s.io/v1", "NetworkPolicy", "a"):     `spec: {podSelector: {}}`,
		h.Named("autoscaling/v2", "HorizontalPodAutoscaler", "a"): `spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}`,
		h.Named("policy/v1", "PodDisruptionBudget", "a"):          `spec: {maxUnavailable: 50%%, selector: {matchLabels: {app: b}}}`,
		h.Named("v1", "PersistentVolumeClaim", "a"):               `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`,
		h.Named("v1", "ServiceAccount", "a"):                      `automountServiceAccountToken: false`,
		h.Named("v1", "ConfigMap", "a"):                           `data: {a: b}`,
		h.Named("v1", "Secret", "a"):                              `stringData: {a: b}`,
	}
	for object, body := range objects {
		restartPolicy := "Always"
		if object.Group == "batch" {
			restartPolicy = "Never"
		}
		body = strings.NewReplacer("%s", restartPolicy, "%%", "%").Replace(body)
		tenant.Apply(`{apiVersion: %s, kind: %s, metadata: {name: a}, %s}`, object.GroupVersion(), object.Kind, body)
	}
	tenant.AwaitPlacement(h.Ready, h.Healthy, h.Counts(int32(len(objects))+1, 0, 0))
	tenant.Await(h.Named("v1", "PersistentVolumeClaim", "a"), h.Field("Bound", "status", "phase"))
	for object := range objects {
		cluster.Get(tenant.Copy(east, object))
		tenant.Delete(object)
	}
	for object := range objects {
		cluster.AwaitGone(tenant.Copy(east, object))
	}
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0))
}

func TestSkippedObjectLosesItsCopy(t *testing.T) {
	t.Parallel()
	tenant, cluster, settings := h.NewTenant(t), h.On(t, east), h.ConfigMap("settings")
	tenant.Apply(configMap, settings.Name, "a: b")
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))

	tenant.Patch(settings, `{"metadata":{"annotations":{%q:"true"}}}`, workload.SkipAnnotation)
	cluster.AwaitGone(tenant.Copy(east, settings))
	tenant.AwaitPlacement(h.Ready, h.Counts(1, 0, 0))

	tenant.Patch(settings, `{"metadata":{"annotations":null}}`)
	cluster.Await(tenant.Copy(east, settings))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
}

func TestExplainDocumentsEachAPI(t *testing.T) {
	t.Parallel()
	tenant, operator := h.NewTenant(t), h.Shared(t)
	h.Check(t, h.Says(tenant.Kubectl("explain", "placement.status.targets.errors.stale"), "earlier attempt"))
	h.Check(t, h.Says(tenant.Kubectl("explain", "syncrecord.status.appliedRevision"), "the cluster runs"))
	h.Check(t, h.Says(tenant.Kubectl("explain", "deployment.spec.replicas"), "desired pods"))
	h.Check(t, h.Says(operator.Kubectl("explain", "synctarget.spec.paused"), "stops every change"))
}
