package daily_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/test/internal/harness"
)

func TestHelmManagesAnOrdinaryChart(t *testing.T) {
	t.Parallel()
	program, err := binaries.Path(t.Context(), binaries.Helm)
	harness.Check(t, err)
	tenant, cluster, home := harness.NewTenant(t), harness.On(t, east), t.TempDir()
	helm := func(args ...string) string {
		t.Helper()
		cmd := tenant.Account.Command(t.Context(), program, append(args, "--namespace", "shop")...)
		cmd.Env = append(cmd.Env, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
		done := run(t, cmd).exits(0)
		if done.code != 0 {
			t.Fatal(plugin(t, tenant.Account, "status").stdout)
		}
		return done.stdout
	}
	named := func(apiVersion, kind string) harness.Object { return harness.Named(apiVersion, kind, "web").In("shop") }
	var (
		app, settings  = named("apps/v1", "Deployment"), named("v1", "ConfigMap")
		claim, ingress = named("v1", "PersistentVolumeClaim"), named("networking.k8s.io/v1", "Ingress")
		all            = []harness.Object{app, settings, claim, ingress, named("v1", "Secret"), named("v1", "Service"), named("autoscaling/v2", "HorizontalPodAutoscaler")}
		hook           = harness.Named("batch/v1", "Job", "web-migrate").In("shop")
		timeout        = "--timeout=" + harness.Patience.String()
	)
	copyOf := func(object harness.Object) *unstructured.Unstructured { return cluster.Get(tenant.Copy(east, object)) }
	// runs reads the cluster once, since Helm has waited.
	runs := func(object harness.Object, image, field string) {
		t.Helper()
		copied := copyOf(object)
		containers, _, _ := unstructured.NestedSlice(copied.Object, "spec", "template", "spec", "containers")
		harness.Check(t, harness.Field(image, "image")(&unstructured.Unstructured{Object: containers[0].(map[string]any)}))
		harness.Check(t, harness.Field("1", "status", field)(copied))
	}
	greets := func(greeting string) {
		t.Helper()
		wait := pluginCommand(t, tenant.Account, "wait", "-n", "shop", "-f", "-", timeout)
		wait.Stdin = strings.NewReader(helm("get", "manifest", "web"))
		run(t, wait).exits(0, "objects healthy on east")
		harness.Check(t, harness.Field(greeting, "data", "GREETING")(copyOf(settings)))
	}

	helm("install", "web", "testdata/shop", "--create-namespace", "--wait", timeout)
	runs(app, "example.com/shop:1", "readyReplicas")
	runs(hook, "example.com/shop:1", "succeeded")
	harness.Check(t, harness.Field("Bound", "status", "phase")(copyOf(claim)))
	greets("hello")
	for _, object := range all {
		copyOf(object)
	}
	volume := copyOf(claim).GetUID()

	// Helm lists ReplicaSets and Pods as it waits, and so does describe. They are only mirrors.
	tenant.Kubectl("describe", "--namespace", "shop", "deployments,persistentvolumeclaims")
	run(t, tenant.Account.KubectlCommand(t.Context(), "run", "stray", "--image", "example.com/shop:1")).exits(1, "forbidden")
	plugin(t, tenant.Account, "wait", "pod/stray").exits(1, "its kind is not synced")
	if _, err := cluster.Find(t.Context(), tenant.Copy(east, harness.Named("v1", "Secret", "sh.helm.release.v1.web.v1").In("shop"))); err == nil {
		t.Error("Helm's record of the release was copied")
	}

	helm("upgrade", "web", "testdata/shop", "--set", "image=example.com/shop:2,greeting=welcome,ingress=false", "--wait", timeout)
	runs(app, "example.com/shop:2", "updatedReplicas")
	runs(hook, "example.com/shop:2", "succeeded")
	greets("welcome")
	cluster.AwaitGone(tenant.Copy(east, ingress))

	helm("rollback", "web", "1", "--wait", timeout)
	runs(app, "example.com/shop:1", "updatedReplicas")
	greets("hello")
	copyOf(ingress)
	if copyOf(claim).GetUID() != volume {
		t.Error("the claim was made anew")
	}

	helm("uninstall", "web", "--wait", timeout)
	for _, object := range all {
		cluster.AwaitGone(tenant.Copy(east, object))
	}
	// Helm leaves its hook, beside the two namespaces.
	tenant.AwaitPlacement(harness.Ready, harness.NoErrors, harness.Counts(3, 0, 0))
	tenant.AwaitRest()
}
