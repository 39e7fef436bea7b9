package edits_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// awaitOutput repeats a command until it exits with a code and prints some texts. kcp takes a moment to follow a webhook configuration.
func (s shell) awaitOutput(line string, code int, says ...string) {
	s.T.Helper()
	h.Eventually(s.T, line, func(context.Context) error {
		cmd := s.command(line)
		out, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != code {
			return fmt.Errorf("it ended with %w, want the code %d:\n%s", err, code, out)
		}
		return h.Says(string(out), says...)
	})
}

func TestAdmissionEndpointThroughOutagesAndRotation(t *testing.T) {
	t.Parallel()
	operator := h.NewProviderWithAdmission(t)
	target := operator.AddTarget(east, "configmaps", "deployments.apps")
	s, shop := shell{operator.TenantOn(target.Name), h.On(t, east), t.TempDir()}, h.Deployment("shop")
	install := func(flags ...string) {
		t.Helper()
		_, err := operator.Operator.Landfall(t.Context(), append([]string{"install"}, flags...)...)
		h.Check(t, err)
	}
	s.cluster.Refuse(s.ClusterNamespace(target.Name, "default"), "object.metadata.name == 'debug'", "no debugging here")
	s.write("bad.yaml", strings.NewReplacer("name: proxy", "name: Proxy", "shop", "draft").Replace(twoContainers))
	const bound, native = "kubectl apply -f bad.yaml --dry-run=server", "kubectl create configmap debug --dry-run=server"
	s.awaitOutput(bound, 1, target.Name+" would refuse it", "containers[1].name")
	s.awaitOutput(native, 1, "no debugging here")

	t.Log("New keys need no restart, and a workspace follows at its next bind")
	operator.Delete(h.Named("v1", "Secret", "admission").In("landfall-system"))
	install("--admission-url", "https://"+operator.HubFlags[1])
	s.awaitOutput(bound, 1, "would refuse it")
	s.awaitOutput(native, 0)
	h.Check(t, h.Says(s.run("kubectl placement bind"), "validatingwebhookconfiguration/landfall-check configured"))
	s.awaitOutput(native, 1, "no debugging here")

	t.Log("Without the hub a dry run passes, a check still works, and the guard is back")
	guarded := s.isGuarded()
	s.write("app.yaml", twoContainers)
	s.run("kubectl apply -f app.yaml")
	operator.Hub.Stop()
	s.run(bound + " && " + native)
	s.awaitOutput("kubectl placement check -f bad.yaml", 1, "containers[1].name")
	s.write("app.yaml", withImage("2"))
	s.edit(guarded, "kubectl apply -f app.yaml", "--server-side", "kubectl apply -f app.yaml --server-side")
	s.cluster.Await(s.Copy(target.Name, shop), func(copied *unstructured.Unstructured) error {
		return h.Says(fmt.Sprint(copied.Object["spec"]), "web:2", "MODE", "proxy:1")
	})

	t.Log("Without the syncer it passes with a warning, and a check has no answer")
	h.Check(t, errors.Join(operator.Hub.Start(), operator.Hub.WaitReady(t.Context())))
	target.Syncer.Stop()
	s.awaitOutput(bound, 0, "Warning: no cluster has checked this dry run", "silent")
	s.awaitOutput("kubectl placement check -f bad.yaml --timeout 4s", 2, "Not checked", "silent")

	install("--admission-url=")
	if left := operator.Kubectl("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--output", "name"); left != "" {
		t.Errorf("the endpoint is off, and these are left:\n%s", left)
	}
}
