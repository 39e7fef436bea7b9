package sandbox_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// The end-to-end tests show that workloads run, and survive a restart. These are what they take for granted.
func TestCluster(t *testing.T) {
	ctx := t.Context()
	group := newGroup(t)
	cluster, err := sandbox.StartCluster(ctx, group, "test", sandbox.ClusterOptions{})
	must(t, err)
	admin := cluster.Admin
	const timeout = "--timeout=2m"

	t.Run("a manual pod stays pending", func(t *testing.T) {
		kubectl(t, admin, "run", "manual", "--image=nginx", "--labels="+sandbox.ManualLabel+"=true")
		kubectl(t, admin, "wait", "pod/manual", "--for=condition=PodScheduled", timeout)
		// Once a later pod is ready, kwok has passed over the first.
		kubectl(t, admin, "run", "later", "--image=nginx")
		kubectl(t, admin, "wait", "pod/later", "--for=condition=Ready", timeout)
		if phase := kubectl(t, admin, "get", "pod/manual", "-o", "jsonpath={.status.phase}"); phase != "Pending" {
			t.Errorf("the phase is %s", phase)
		}
		kubectl(t, admin, "delete", "pod/manual", timeout)
	})

	t.Run("only a service account's writes are audited", func(t *testing.T) {
		robot, err := cluster.ServiceAccount(ctx, "default", "default", group.Path("robot.kubeconfig"))
		must(t, err)
		if _, err := robot.Kubectl(ctx, "create", "configmap", "refused"); err == nil {
			t.Fatal("an account without rights created a ConfigMap")
		}
		want := []sandbox.Write{{
			User: "system:serviceaccount:default:default", Verb: "create",
			Resource: "configmaps", Namespace: "default", Code: http.StatusForbidden,
		}}
		must(t, process.Await(ctx, "the audit log", time.Minute, func(context.Context) error {
			got, err := cluster.Writes()
			if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(sandbox.Write{}, "Time")); diff != "" {
				return errors.Join(err, errors.New(diff))
			}
			return nil
		}))
	})

	t.Run("logs", func(t *testing.T) { testLogs(t, cluster) })

	t.Run("listens on loopback only", func(t *testing.T) {
		for _, server := range []*process.Process{cluster.Etcd, cluster.APIServer, cluster.ControllerManager, cluster.Scheduler, cluster.Kwok, cluster.LogServer} {
			wantLoopbackOnly(t, server)
		}
	})

	must(t, group.Err())
}
