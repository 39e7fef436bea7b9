package daily_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/requests"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const mayAskForLogs = `{apiGroups: [requests.workload.kcp.io], resources: [logrequests], verbs: [create, get, delete]}`

func TestLogs(t *testing.T) {
	t.Parallel()
	tenant, cluster := harness.NewTenant(t), harness.On(t, east)
	developer := tenant.Developer("default", mayAskForLogs).Account
	tenant.Apply(strings.Replace(deployment, "labels: {app: %[1]s}}", "labels: {app: %[1]s, "+sandbox.CrashLabel+`: "true"}}`, 1), "broken", "", 1, "app")
	tenant.Apply(deployment, "web", "", 1, "app")
	tenant.AwaitPlacement(harness.Condition("Healthy", metav1.ConditionFalse, "ContainerFailing"))
	pod := awaitPods(tenant.User, "broken Running", "web Running")[1].Name

	const command = "logs deployment/broken -n default"
	plugin(t, developer, "status").exits(0, "kubectl placement "+command)
	plugin(t, developer, "wait", "--timeout=0").exits(2, "kubectl placement "+command)
	plugin(t, developer, strings.Fields(command)...).exits(0, "container app, previous run", sandbox.CrashLine)
	plugin(t, developer, "logs", "-l", "app", "--tail=1").exits(0, "/app] "+sandbox.CrashLine, "[pod/"+pod+"/app] this log is simulated").omits("starting")
	plugin(t, developer, "logs", pod, "--previous").exits(1, "no previous run")
	plugin(t, developer, "logs", pod, "-c", "other").exits(1, "no such container", "app")

	t.Log("Following prints each line once, as text")
	write := func(lines ...string) {
		harness.Check(t, cluster.Servers.AppendLog(t.Context(), tenant.ClusterNamespace(east, "default"), pod, "app", lines...))
	}
	write("one")
	screen, err := os.Create(save(t, "screen", ""))
	harness.Check(t, err)
	defer func() { _ = screen.Close() }()
	follow := pluginCommand(t, developer, "logs", "deploy/web", "--follow", "--tail=1")
	follow.Stdout = screen
	harness.Check(t, follow.Start())
	shows := func(want string) {
		t.Helper()
		harness.Eventually(t, "the followed log", func(context.Context) error {
			if content, _ := os.ReadFile(screen.Name()); string(content) != want {
				return fmt.Errorf("it is %q, want %q", content, want)
			}
			return nil
		})
	}
	shows("one\n")
	write("\x1b[31mtwo\x1b[0m\tred\x07", "three")
	shows("one\ntwo\tred\nthree\n")
	harness.Check(t, follow.Process.Signal(os.Interrupt))
	harness.Check(t, follow.Wait())

	t.Log("Of a long log, the end is kept")
	write(append(strings.Split(strings.Repeat(strings.Repeat("x", 2000)+"\n", 2500), "\n"), "the end")...)
	long := plugin(t, developer, "logs", pod)
	if size := len(long.stdout); long.code != 0 || !strings.HasSuffix(long.stdout, "the end\n") || size > requests.MaxLogBytes || size < requests.MaxLogBytes/2 {
		t.Errorf("it exited %d with %d bytes, and want the last ones: %s", long.code, size, long.stderr)
	}
	harness.Check(t, harness.Says(long.stderr, "earlier lines are left out"))
	kubectl(t, tenant.User, "get", "logrequests").exits(0, "No resources found")
}

func TestRequestsReachOnlyTheirOwnPods(t *testing.T) {
	t.Parallel()
	tenant, neighbour, cluster := harness.NewTenant(t), harness.NewTenant(t), harness.On(t, east)
	namespace := tenant.ClusterNamespace(east, "default")
	tenant.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`)
	tenant.Apply(deployment, "web", "", 1, "app")
	pod := awaitPods(tenant.User, "web Running")[0].Name

	t.Log("Whoever may read pods, and even requests, gets no logs")
	reader := tenant.Developer("default", `{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}`)
	awaitPods(reader, "web Running")
	plugin(t, reader.Account, "logs", pod).exits(1, "forbidden", "logrequests.requests.workload.kcp.io").omits("starting")
	key, err := requests.NewKey()
	harness.Check(t, err)
	request := &api.LogRequest{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "left", Finalizers: []string{"example.com/hold"}}, Status: api.RequestStatus{Phase: api.PhaseFailed}}
	request.Spec.Selector, request.Spec.PublicKey = "app=web", key.PublicKey().Bytes()
	harness.Check(t, tenant.Client.Create(t.Context(), request))
	harness.Eventually(t, "the answer", func(ctx context.Context) error {
		if err := reader.Client.Get(ctx, client.ObjectKeyFromObject(request), request); err != nil {
			return err
		}
		return harness.Says(string(request.Status.Phase), string(api.PhaseSucceeded))
	})
	logs, err := requests.Open(key, request.Status.Sealed)
	harness.Check(t, err)
	if !bytes.Contains(logs.Containers[0].Text, []byte("starting")) || bytes.Contains(request.Status.Sealed, []byte(pod)) {
		t.Errorf("want logs that only the key opens, and have %+v", logs)
	}
	if err := tenant.Client.Status().Update(t.Context(), request); !apierrors.IsForbidden(err) {
		t.Errorf("a tenant's own answer gave %v", err)
	}

	t.Log("Logs give no right to restart")
	plugin(t, tenant.Developer("default", mayAskForLogs).Account, "restart", pod).exits(1, "forbidden", "restartrequests")

	t.Log("The operator's pod stays out of reach, also once a copy has adopted it")
	cluster.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: agent-0, namespace: %s, labels: {app: agent}}, spec: {containers: [{name: app, image: agent}]}}`, namespace)
	plugin(t, tenant.Account, "logs", "agent-0").exits(1, "NotFound")
	tenant.Apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: agent}, spec: {updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: agent}},
		template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: app, image: app}]}}}}`)
	agent := harness.Kubelet{Cluster: cluster, Namespace: namespace, Labels: map[string]string{"app": "agent"}}
	harness.Eventually(t, "the adoption", func(context.Context) error {
		return harness.Says(fmt.Sprint(agent.Pod().OwnerReferences), "StatefulSet")
	})
	for _, args := range [][]string{{"logs", "statefulset/agent"}, {"logs", "-l", "app=agent"}, {"restart", "agent-0"}, {"logs", pod, "-n", "shop"}} {
		plugin(t, tenant.Account, args...).exits(1, "NotFound")
	}
	plugin(t, neighbour.Account, "restart", pod).exits(1, "NotFound")
	plugin(t, tenant.Account, "logs", pod, "--target", "elsewhere").exits(1, "NotPlaced")
	awaitPods(tenant.User, "web Running")

	t.Log("The hub deletes a request that its maker has left")
	tenant.AwaitGone(harness.Named(api.GroupVersion.String(), "LogRequest", request.Name))
}
