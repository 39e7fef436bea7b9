package daily_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/test/internal/harness"
)

func TestWorkloadThatCountsOnARoleGetsAWarning(t *testing.T) {
	t.Parallel()
	tenant := harness.NewTenant(t)
	wait := func(args ...string) outcome {
		t.Helper()
		return plugin(t, tenant.Account, append([]string{"wait", "--timeout", harness.Patience.String()}, args...)...)
	}
	tenant.Apply(deployment, "bystander", "", 0, "app")
	tenant.Apply(`
apiVersion: v1
kind: ServiceAccount
metadata: {name: scanner}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scanner}
spec:
  selector: {matchLabels: {app: scanner}}
  template:
    metadata: {labels: {app: scanner}}
    spec: {serviceAccountName: scanner, containers: [{name: app, image: example.com/app:1}]}`)
	wait("--strict").exits(0, "4 objects healthy").omits("arning")
	plugin(t, tenant.Account, "status").exits(0, "Placement default: ready").omits("Not synced", "Not checked", "arning")

	t.Log("The binding stays in the workspace, and status says what follows.")
	tenant.Apply(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: list-services}
rules: [{apiGroups: [""], resources: [services], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: scan}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: list-services}
subjects: [{kind: ServiceAccount, name: scanner}]`)
	const warning = "RBAC: RoleBinding default/scan gives Role default/list-services to its ServiceAccount scanner"
	t.Log(plugin(t, tenant.Account, "status").
		exits(0, "Placement default: ready", "Deployment default/scanner: "+warning, "ask the operator").
		exits(0, "Not synced", "─ Role default/list-services\n", "─ RoleBinding default/scan\n").omits("bystander").stdout)
	var document render.Document
	harness.Check(t, json.Unmarshal([]byte(plugin(t, tenant.Account, "status", "-o", "json").exits(0).stdout), &document))
	var got []string
	for _, entry := range document.Warnings {
		got = append(got, entry.Kind+" "+entry.Name+" on "+entry.Target)
	}
	if diff := cmp.Diff([]string{"Deployment scanner on east"}, got); diff != "" {
		t.Errorf("the document's warnings (-want +got):\n%s", diff)
	}

	t.Log("Only a strict wait that covers the workload fails.")
	wait().exits(0, "4 objects healthy", "Deployment default/scanner has warnings", "kubectl placement status")
	wait("--strict").exits(1, "Deployment default/scanner on east: "+warning)
	wait("--strict", "deploy/scanner").exits(1, warning)
	wait("--strict", "deploy/bystander").exits(0, "1 object healthy").omits("arning")

	tenant.Delete(harness.Named("rbac.authorization.k8s.io/v1", "RoleBinding", "scan"))
	wait("--strict").exits(0, "4 objects healthy").omits("arning")
	tenant.AwaitRest()
}
