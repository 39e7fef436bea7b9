package edits_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// web takes fields of its spec, and of its pods' spec.
const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {%s selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {%s containers: [{name: web, image: "web:1"}]}}}}`

func (s shell) apply(object h.Object, manifest string, args ...any) {
	s.T.Helper()
	s.Apply(manifest, args...)
	s.expectFresh(object, fmt.Sprintf(manifest, args...))
}

func TestFilledInValuesGoWithTheirReason(t *testing.T) {
	s, deployment, policy := newShell(t), h.Deployment("web"), h.Named("networking.k8s.io/v1", "NetworkPolicy", "web")
	namespace := s.ClusterNamespace(east, "default")
	defaultIngressClass(s.cluster)
	const rules = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {podSelector: {}, %s}}`
	const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], %s}}`
	story := func() {
		s.apply(deployment, web, "replicas: 0,", "serviceAccountName: admin,")
		before := s.cluster.Get(s.Copy(east, deployment)).GetGeneration()
		s.apply(deployment, web, "replicas: 0, strategy: {type: Recreate},", "")
		if after := s.cluster.Get(s.Copy(east, deployment)).GetGeneration(); after != before+1 {
			t.Errorf("one edit took the copy from generation %d to %d", before, after)
		}
		s.apply(policy, rules, "")
		s.apply(policy, rules, "egress: [{ports: [{port: 53}]}]")
		s.apply(h.Named("v1", "Service", "web"), service, "ipFamilyPolicy: PreferDualStack")
		s.apply(h.Named("v1", "Service", "web"), service, "")
	}
	story()
	// Admission gives an Ingress the default class, and only when it is created.
	ingress := h.Named("networking.k8s.io/v1", "Ingress", "web")
	const route = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, labels: {%s}}, spec: {%s rules: [{host: example.com}]}}`
	s.apply(ingress, route, "", "ingressClassName: mine,")
	s.apply(ingress, route, "", "")
	s.Delete(ingress)
	s.AwaitNoRecord(east, ingress)
	s.apply(ingress, route, "", "")
	s.cluster.Await(s.Copy(east, ingress), h.Field("standard", "spec", "ingressClassName"))
	var sets appsv1.ReplicaSetList
	if h.Check(t, s.cluster.Client.List(t.Context(), &sets, client.InNamespace(namespace))); len(sets.Items) > 2 {
		t.Errorf("two templates made %d ReplicaSets", len(sets.Items))
	}

	t.Log("The same holds where the cluster will not say what a create would give, as under a full quota.")
	allow := s.cluster.Refuse(namespace, "oldObject == null", "nothing more may be created")
	story()
	s.apply(ingress, route, "note: edited", "")
	allow()

	t.Log("What the cluster would keep in silence is a failure.")
	headless := h.Named("v1", "Service", "headless")
	manifest := strings.Replace(service, "name: web", "name: headless", 1)
	s.Apply(manifest, "clusterIP: None")
	s.AwaitRecord(east, headless, h.Synced)
	s.ApplyChecked(manifest, "")
	s.AwaitRecord(east, headless, h.Failed(workload.OperationUpdate, workload.ReasonImmutable, workload.ActorUser, "spec.clusterIP", "headless"))
	s.AwaitRest()
}

func TestRestoredCopiesLoseWhatTheTenantRemoves(t *testing.T) {
	t.Parallel()
	provider := h.Shared(t)
	target := provider.AddTarget(east, "secrets", "persistentvolumeclaims")
	tenant, cluster := provider.TenantOn(target.Name), h.On(t, east)
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s}}, data: {%s}}`
	later, meanwhile := h.Named("v1", "Secret", "later"), h.Named("v1", "Secret", "meanwhile")
	for _, object := range []h.Object{later, meanwhile} {
		tenant.Apply(secret, object.Name, "old: label", "kept: AAE=, removed: AAI=")
		tenant.AwaitRecord(target.Name, object, h.Synced)
	}
	remove := func(object h.Object) { tenant.Apply(secret, object.Name, "", "kept: AAE=") }

	target.Syncer.Stop()
	admin := shell{&h.Tenant{User: cluster.User}, cluster, t.TempDir()}
	admin.run("kubectl get secrets -n " + tenant.ClusterNamespace(target.Name, "default") + " -o yaml > backup.yaml && kubectl delete -f backup.yaml && kubectl create -f backup.yaml")
	remove(meanwhile)
	h.Check(t, target.Syncer.Start())
	tenant.AwaitRest()
	remove(later)

	for _, object := range []h.Object{later, meanwhile} {
		tenant.AwaitRecord(target.Name, object, h.Synced)
		cluster.Await(tenant.Copy(target.Name, object), h.Field("map[kept:AAE=]", "data"), h.Field("<nil>", "metadata", "labels", "old"))
	}
	tenant.AwaitRest()
}

func TestAutoscaledDeploymentStartsAndStopsAtZero(t *testing.T) {
	s, deployment := newShell(t), h.Deployment("web")
	copied := s.Copy(east, deployment)
	s.Apply(web, "replicas: 0,", "")
	s.run("kubectl autoscale deployment/web --min=1 --max=9")
	s.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))

	s.run("kubectl scale deployment/web --replicas=2")
	s.cluster.Await(copied, h.Field("2", "spec", "replicas"))

	// From there on the count is the autoscaler's, until the tenant stops it again.
	s.cluster.Kubectl("scale", "deployment/web", "--replicas=3", "--namespace", copied.Namespace)
	s.Patch(deployment, `{"spec":{"minReadySeconds":1}}`)
	h.Check(t, h.Field("3", "spec", "replicas")(s.cluster.Await(copied, h.Field("1", "spec", "minReadySeconds"))))
	s.run("kubectl scale deployment/web --replicas=0")
	s.cluster.Await(copied, h.Field("0", "spec", "replicas"))
	s.AwaitRest()
}

func TestDefaultServiceAccountReachesPods(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	target := provider.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"serviceaccounts", "deployments"}})
	// The account's apply is held until the Deployment has had every chance to go first.
	release := make(chan struct{})
	h.Intercept(t, target.ClusterKubeconfig).Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/serviceaccounts/default") {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		return false
	})
	tenant, account, deployment := provider.TenantOn(target.Start().Name), h.Named("v1", "ServiceAccount", "default"), h.Deployment("web")
	own := cluster.Await(tenant.Copy(target.Name, account))

	tenant.Kubectl("patch", "serviceaccount", "default", "--patch", `{"imagePullSecrets":[{"name":"pull"}],"automountServiceAccountToken":false}`)
	tenant.Apply(web, "", "")
	tenant.AwaitPlacement(h.Counts(1, 2, 0))
	close(release)
	tenant.Await(deployment, h.Field("1", "status", "readyReplicas"))
	var pods corev1.PodList
	h.Check(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(own.GetNamespace())))
	if pod := pods.Items[0].Spec; len(pod.Volumes) > 0 || !cmp.Equal(pod.ImagePullSecrets, []corev1.LocalObjectReference{{Name: "pull"}}) {
		t.Errorf("the pod has the pull secrets %v and the volumes %v", pod.ImagePullSecrets, pod.Volumes)
	}
	tenant.AwaitPlacement(h.Ready, h.Counts(3, 0, 0))

	t.Log("What the operator has set there stays.")
	cluster.Patch(tenant.Copy(target.Name, account), `{"automountServiceAccountToken":true}`)
	tenant.AwaitRecord(target.Name, account, h.Failed(workload.OperationUpdate, workload.ReasonConflict, workload.ActorUser, "automountServiceAccountToken"))
	tenant.Recheck(account)

	t.Log("Without settings it is the cluster's own again, and its pods' tokens stay valid.")
	tenant.Patch(account, `{"imagePullSecrets":null,"automountServiceAccountToken":null}`)
	tenant.AwaitNoRecord(target.Name, account)
	cluster.Await(tenant.Copy(target.Name, account), h.Field(string(own.GetUID()), "metadata", "uid"),
		h.Field("<nil>", "imagePullSecrets"), h.Field("true", "automountServiceAccountToken"), h.Field("<nil>", "metadata", "labels"))
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitRest()
}

func TestStatusWithoutASubresourceIsShown(t *testing.T) {
	t.Parallel()
	provider, cluster := h.Shared(t), h.On(t, east)
	cluster.Apply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gauges.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gauge, plural: gauges}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {unit: {type: string}, scale: {type: integer, default: 1}}}
          status: {type: object, properties: {reading: {type: integer}}}`)
	h.Eventually(t, "the cluster to describe gauges", func(ctx context.Context) error {
		return cluster.Servers.Client.Discovery().RESTClient().Get().AbsPath("/openapi/v3/apis/example.com/v1").Do(ctx).Error()
	})
	target := provider.AddTarget(east, "gauges.example.com")
	tenant, gauge := provider.TenantOn(target.Name), h.Named("example.com/v1", "Gauge", "fuel")
	const manifest = `{apiVersion: example.com/v1, kind: Gauge, metadata: {name: fuel}, spec: {unit: %s}}`
	tenant.Apply(manifest, "litres")
	cluster.Await(tenant.Copy(target.Name, gauge))
	cluster.Patch(tenant.Copy(target.Name, gauge), `{"status":{"reading":7}}`)
	tenant.Await(gauge, h.Field("7", "status", "reading"))

	tenant.Apply(manifest, "gallons")
	if record := tenant.AwaitRecord(target.Name, gauge, h.Synced); record.Warnings != nil {
		t.Errorf("the record warns: %q", record.Warnings)
	}
	cluster.Await(tenant.Copy(target.Name, gauge), h.Field("gallons", "spec", "unit"), h.Field("7", "status", "reading"))
	tenant.AwaitRest(gauge)
}
