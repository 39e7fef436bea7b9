package daily_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	"github.com/landfall-project/landfall/test/internal/harness"
)

const example = "github.com/landfall-project/landfall/examples/syncer"

func TestAnotherSyncerReportsThroughThePublicPackages(t *testing.T) {
	t.Parallel()
	program, dir := filepath.Join(t.TempDir(), "syncer"), t.TempDir()
	run(t, exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Imports}}", example)).exits(0, "landfall/report").omits("/internal/", "/controllers/")
	run(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, example)).exits(0)

	operator := harness.Shared(t)
	target := operator.JoinTarget(east, sandbox.JoinOptions{Resources: []string{"configmaps"}})
	export := provider.TargetName(target.Name, operator.Get(harness.SyncTarget(target.Name)).GetUID())
	syncer, err := harness.Box.Launch(t.Context(), process.Spec{Name: "syncer-" + target.Name, Path: program, Args: func([]int) []string {
		return []string{"--kubeconfig", target.Kubeconfig, "--target", target.Name, "--export", export, "--dir", dir, "--interval", "1s"}
	}})
	harness.Check(t, err)
	t.Cleanup(syncer.Stop)
	tenant := operator.TenantOn(target.Name)
	workspace, settings := filepath.Join(dir, tenant.Workspace.LogicalCluster), harness.ConfigMap("settings")
	file := filepath.Join(workspace, "default", "settings")
	holds := func(want string) {
		t.Helper()
		if got, err := os.ReadFile(file); string(got) != want {
			t.Fatalf("the file holds %q (%v), want %q", got, err, want)
		}
	}

	const manifest = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: %s}}`
	tenant.Apply(manifest, "fast")
	plugin(t, tenant.Account, "wait", "--timeout", harness.Patience.String()).exits(0, "2 objects healthy on "+target.Name)
	holds(`{"mode":"fast"}`)

	t.Log("Refusals show on the Placement, and the old file stays.")
	tenant.Apply(manifest, strings.Repeat("x", 5000))
	tenant.AwaitRecord(target.Name, settings, harness.Failed(workload.OperationUpdate, workload.ReasonTooLarge, workload.ActorUser))
	tenant.AwaitPlacement(harness.Condition(scheduling.ConditionReady, metav1.ConditionFalse, "", "TooLarge", "default/settings", "at most 4096 bytes"))
	holds(`{"mode":"fast"}`)
	tenant.Apply(deployment, "web", "", 0, "app")
	tenant.AwaitRecord(target.Name, harness.Deployment("web"), harness.Failed(workload.OperationCreate, workload.ReasonAPINotServed, workload.ActorOperator))
	plugin(t, tenant.Account, "retry").exits(0)
	plugin(t, tenant.Account, "wait", "cm/settings", "--timeout", harness.Patience.String()).exits(1, "TooLarge")
	tenant.AwaitRest()

	t.Log("A fix and a delete clear them.")
	tenant.Apply(manifest, "safe")
	tenant.Delete(harness.Deployment("web"))
	tenant.AwaitPlacement(harness.Ready, harness.NoErrors, harness.Counts(2, 0, 0))
	holds(`{"mode":"safe"}`)
	tenant.Delete(settings)
	tenant.AwaitNoRecord(target.Name, settings)
	holds("")

	t.Log("The files go when the workspace leaves.")
	tenant.Apply(manifest, "last")
	tenant.AwaitRecord(target.Name, settings, harness.Synced)
	tenant.Delete(harness.Placement("default"))
	tenant.AwaitGone(harness.Placement("default"))
	harness.Eventually(t, "the workspace's directory to go", func(context.Context) error {
		if _, err := os.Stat(workspace); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is still there", workspace)
		}
		return nil
	})
	operator.AwaitGone(harness.ConfigMap("departure-" + tenant.Workspace.LogicalCluster).In(export))
}
