package upgrade_test

import (
	"os"
	"path/filepath"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// files is the target of the example syncer, which stores ConfigMaps as files.
const files = "files"

func (s *site) startExampleSyncer() {
	s.t.Helper()
	program, err := s.release.Command(s.t.Context(), binaries.ExampleSyncer)
	h.Check(s.t, err)
	target := s.addTarget(files, "configmaps")
	export := provider.TargetName(files, s.operator.AwaitTarget(files).UID)
	h.Check(s.t, os.Mkdir(s.group.Path(files), 0o700))
	_, err = s.group.Launch(s.t.Context(), process.Spec{Name: "old-example", Path: program, Args: func([]int) []string {
		return []string{"--kubeconfig", target.Kubeconfig, "--target", files, "--export", export, "--dir", s.group.Path(files), "--interval", "1s"}
	}})
	h.Check(s.t, err)
}

// expectExampleSyncerWorks takes a new tenant through a success, a failure and leaving.
func (s *site) expectExampleSyncerWorks() {
	s.t.Helper()
	tenant := s.bind("root:notes", files)
	tenant.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: hello}}`)
	s.plugin(tenant, s.release, 0, "wait", "--timeout", h.Patience.String())
	stored, err := os.ReadFile(filepath.Join(s.group.Path(files), tenant.Workspace.LogicalCluster, "default", "note"))
	h.Check(s.t, err)
	expectSame(s.t, "the example's file", `{"text":"hello"}`, string(stored))

	tenant.Apply(`{apiVersion: v1, kind: Service, metadata: {name: web}}`)
	tenant.AwaitRecord(files, service("web"), h.Failed(workload.OperationCreate, workload.ReasonAPINotServed, workload.ActorOperator))
	tenant.AwaitPlacement(h.Counts(2, 0, 1))

	tenant.Delete(h.Placement("default"))
	tenant.AwaitGone(h.Placement("default"))
}
