package daily_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/admission"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const mayCheck = `{apiGroups: [requests.workload.kcp.io], resources: [checkrequests], verbs: [create, get, delete]}`

// pullRequest takes more fields for its pod, and more objects. Each object needs another.
const pullRequest = `
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: db, namespace: shop}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {clusterIP: None, selector: {app: db}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {%s serviceAccountName: db, containers: [{name: db, image: db, volumeMounts: [{name: data, mountPath: /data}]}]}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
%s`

func TestCheckAPullRequest(t *testing.T) {
	t.Parallel()
	tenant, cluster := harness.NewTenant(t), harness.On(t, east)
	pipeline := tenant.Developer("default", mayCheck).Account
	check := func(pod, more string, flags ...string) outcome {
		t.Helper()
		return plugin(t, pipeline, append([]string{"check", "-f", save(t, "app.yaml", fmt.Sprintf(pullRequest, pod, more))}, flags...)...)
	}
	const (
		client = `{apiVersion: v1, kind: ConfigMap, metadata: {name: client, namespace: shop}, data: {host: db.shop.svc}}`
		role   = `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: db, namespace: shop},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader}, subjects: [{kind: ServiceAccount, name: db}]}`
	)

	t.Log("A pipeline that may not deploy checks a namespace that does not exist")
	check("", "").exits(0, "Accepted", "east: 4/4 accepted", "an empty namespace", "its own is not on the cluster yet").omits("kcp-")
	check("hostNetwork: true,", "").exits(1, "PodsRefused", "StatefulSet shop/db", "violates PodSecurity").omits("kcp-")
	check("", client+"\n---\n"+role).exits(0, "DNS: data.host names the Service db", "RBAC: RoleBinding shop/db", "KindNotSynced")
	check("", client, "--strict").exits(1, "--strict allows no warning")
	check("", `{apiVersion: v1, kind: Service, metadata: {name: low, namespace: shop}, spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}}`).
		exits(2, "Incomplete", "4/5 accepted, 1 not checked", "whether 80 is in the cluster's range")

	t.Log("Nothing was stored on either side")
	kubectl(t, tenant.User, "get", "namespace", "shop").exits(1, "not found")
	writes, err := cluster.Servers.Writes()
	harness.Check(t, err)
	writes = slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Name != tenant.ClusterNamespace(east, "shop") && (!strings.HasPrefix(w.Namespace, "kcp-check-") || w.Resource == "namespaces")
	})
	if len(writes) == 0 || slices.ContainsFunc(writes, func(w sandbox.Write) bool { return !w.DryRun }) {
		t.Errorf("want dry runs and nothing else, and the cluster has had %+v", writes)
	}

	t.Log("What it has passed syncs and runs, and is then out of that pipeline's reach")
	tenant.ApplyChecked(pullRequest, "", "")
	tenant.AwaitPlacement(harness.Ready, harness.Healthy, harness.Counts(5, 0, 0))
	check("", "").exits(2, "Not checked", "forbidden", "checkrequests")

	t.Log("Objects and replicas that fit a quota one by one do not together")
	pipeline = tenant.Developer("shop", mayCheck).Account
	quota := harness.Named("v1", "ResourceQuota", "budget").In(tenant.ClusterNamespace(east, "shop"))
	cluster.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: %s}, spec: {hard: {pods: 3, secrets: 1}}}`, quota.Namespace)
	cluster.Await(quota, harness.Field("1", "status", "used", "pods"))
	web := func(replicas int) string {
		return strings.Replace(fmt.Sprintf(deployment, "web", "", replicas, "app"), "name: web,", "name: web, namespace: shop,", 1)
	}
	const secrets = "{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: b, namespace: shop}}"
	check("", web(2)).exits(0, "5/5 accepted")
	check("", web(3)).exits(1, "PodsRefused", "Deployment shop/web", `quota "budget" is exceeded: requested: pods=3`)
	check("", secrets).exits(1, "5/6 accepted", "QuotaExceeded", "Secret shop/b")

	t.Log("At a full quota, only a rollout that needs one more pod is refused")
	tenant.Apply("%s", web(2))
	cluster.Await(quota, harness.Field("3", "status", "used", "pods"))
	check("terminationGracePeriodSeconds: 5,", web(2)).exits(0, "5/5 accepted")
	check("", strings.Replace(web(2), "app:1", "app:2", 1)).exits(1, "4/5 accepted", "PodsRefused", "Deployment shop/web")
}

func TestCheckStoresNoSecretValue(t *testing.T) {
	t.Parallel()
	const value = "correct-horse-battery-staple"
	tenant := harness.NewTenant(t)
	harness.On(t, east).StartWebhook(tenant.ClusterNamespace(east, "default")).Answer(func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return harness.Denial(http.StatusForbidden, value+" is too weak")
	})
	requests, err := tenant.Client.Watch(t.Context(), &api.CheckRequestList{})
	harness.Check(t, err)
	defer requests.Stop()

	secret := save(t, "secret.yaml", "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "+value+"}}")
	plugin(t, tenant.Account, "check", "-f", secret, "-f", save(t, "app.yaml", fmt.Sprintf(deployment, "web", "", 1, "app"))).
		exits(1, "Secret default/login", "Deployment default/web", "[redacted] is too weak").omits(value)
	kubectl(t, tenant.User, "apply", "-f", secret, "--dry-run=server").exits(1, "[redacted] is too weak").omits(value)

	var stored []string
	for deleted := 0; deleted < 4; { // Each of the two has made two requests.
		event := <-requests.ResultChan()
		request, isRequest := event.Object.(*api.CheckRequest)
		if !isRequest {
			t.Fatalf("the watch has ended with %+v", event)
		}
		encoded, err := json.Marshal(request)
		harness.Check(t, err)
		if stored = append(stored, string(encoded), string(request.Spec.Sealed), string(request.Status.Sealed)); event.Type == watch.Deleted {
			deleted++
		}
	}
	for _, file := range []string{harness.Box.Hub.LogFile(), harness.Box.Syncers[east].LogFile(), harness.Box.KCP.LogFile()} {
		log, err := os.ReadFile(file)
		harness.Check(t, err)
		stored = append(stored, string(log))
	}
	for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
		if slices.ContainsFunc(stored, func(text string) bool { return strings.Contains(text, form) }) {
			t.Errorf("a request or a log has %q", form)
		}
	}
}

func TestDryRunsGetTheClustersAnswer(t *testing.T) {
	t.Parallel()
	tenant, neighbour := harness.NewTenant(t), harness.NewTenant(t)
	good := fmt.Sprintf(deployment, "web", "", 1, "app")
	file := func(old, with string) string { return save(t, "app.yaml", strings.ReplaceAll(good, old, with)) }
	kubectl(t, tenant.User, "apply", "-f", file("name: app", "name: App"), "--dry-run=server").exits(1, "east would refuse it, and you must act: Invalid", "containers[0].name")
	kubectl(t, tenant.User, "apply", "-f", file("spec: {con", "spec: {hostPID: true, con"), "--dry-run=server", "--server-side").exits(0, "Warning: on east, a pod is refused", "PodSecurity")
	tenant.Apply("%s", good)
	tenant.AwaitPlacement(harness.Counts(2, 0, 0))
	renamed := file("app: web", "app: shop")
	kubectl(t, tenant.User, "diff", "-f", renamed).exits(2, "Immutable", "spec.selector")

	t.Log("An annotation does not turn it on another workspace, which would take this")
	kubectl(t, tenant.User, "patch", "deployment/web", "--type=merge", "--dry-run=server", "--patch", fmt.Sprintf(
		`{"metadata":{"annotations":{"kcp.io/cluster":%q}},"spec":{"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}}}}}`,
		neighbour.Workspace.LogicalCluster)).exits(1, "Immutable")

	t.Log("Nor is a workspace's URL good for another, or for anything but checks")
	var own registrationv1.ValidatingWebhookConfiguration
	harness.Check(t, tenant.Client.Get(t.Context(), client.ObjectKey{Name: admission.CheckConfiguration}, &own))
	config := own.Webhooks[0].ClientConfig
	roots, err := cert.NewPoolFromBytes(config.CABundle)
	harness.Check(t, err)
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	for url, want := range map[string]int{
		*config.URL: http.StatusOK,
		strings.Replace(*config.URL, tenant.Workspace.LogicalCluster, neighbour.Workspace.LogicalCluster, 1): http.StatusNotFound,
		strings.Replace(*config.URL, tenant.Workspace.LogicalCluster, admission.Everywhere.String(), 1):      http.StatusNotFound,
		strings.TrimSuffix(*config.URL, string(admission.Check)) + string(admission.Offer):                   http.StatusNotFound,
	} {
		response, err := caller.Post(url, "application/json", strings.NewReader(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{}}`))
		harness.Check(t, err)
		if harness.Check(t, response.Body.Close()); response.StatusCode != want {
			t.Errorf("%s answers %d, want %d", url, response.StatusCode, want)
		}
	}

	t.Log("A real write is not refused")
	kubectl(t, tenant.User, "apply", "-f", renamed, "--server-side", "--force-conflicts").exits(0).omits("Warning")
	tenant.AwaitPlacement(harness.Counts(1, 0, 1))
}
