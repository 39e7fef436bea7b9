package daily_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

func TestStatusShowsEveryFailureAndOmission(t *testing.T) {
	t.Parallel()
	const broken = 12 // More than a Placement lists.
	tenant := harness.Shared(t).Tenant("--location-selector", "region=east", "--namespace-selector", "kubernetes.io/metadata.name=default")
	tenant.Apply(`
apiVersion: v1
kind: Namespace
metadata: {name: scratch}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}
---
{apiVersion: v1, kind: Secret, metadata: {name: local, annotations: {workload.kcp.io/skip: "true"}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: notes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: notes, kind: Note}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	harness.Eventually(t, "a Note", func(ctx context.Context) error {
		return tenant.Account.Apply(ctx, `{"apiVersion": "example.com/v1", "kind": "Note", "metadata": {"name": "todo"}}`)
	})
	var lines []string
	want := map[string]string{"default": "Synced", "fine": "Synced", "local": "Annotated", "scratch": "NotSelected", "todo": "KindNotSynced", "notes.example.com": "KindNotSynced"}
	for i := range broken {
		name := fmt.Sprintf("app-%d", i)
		tenant.Apply(deployment, name, "", 0, "Bad")
		lines, want[name] = append(lines, "─ Deployment default/"+name+": spec.template.spec.containers[0].name"), "Failed Invalid User"
	}
	tenant.AwaitPlacement(harness.Counts(2, 0, broken))

	tree := plugin(t, tenant.Account, "status").exits(0, lines...).
		exits(0, "Placement default: not ready\n└─ east (Active): 2/14 synced, 12 failed\n   └─ Invalid: you must act").
		exits(0, "Not synced", "Namespace scratch", "Secret default/local", "Note default/todo").omits("kube-root-ca")
	t.Log(tree.stdout)
	plugin(t, tenant.Account, "status", "default").exits(0, lines...)
	plugin(t, tenant.Account, "status", "cm/fine").exits(0, "Synced and healthy", "ConfigMap default/fine").omits("app-")
	plugin(t, tenant.Account, "status", "-n", "scratch").exits(0, "NotSelected").omits("app-")
	plugin(t, tenant.Account, "status", "cm/absent").exits(1, "absent")

	var fromJSON, fromYAML render.Document
	harness.Check(t, json.Unmarshal([]byte(plugin(t, tenant.Account, "status", "-o", "json").exits(0).stdout), &fromJSON))
	harness.Check(t, yaml.UnmarshalStrict([]byte(plugin(t, tenant.Account, "status", "-o", "yaml").exits(0).stdout), &fromYAML))
	got := map[string]string{}
	for _, object := range fromJSON.Objects {
		if got[object.Name] = object.State; object.Error != nil {
			got[object.Name] += " " + object.Error.Reason + " " + object.Error.Actor
		}
	}
	for _, omission := range fromJSON.NotSynced {
		got[omission.Name] = omission.Reason
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(fromJSON, fromYAML); diff != "" {
		t.Errorf("the document (-want +got), or JSON and YAML:\n%s", diff)
	}

	t.Log("Completion goes through kubectl.")
	complete := pluginCommand(t, tenant.Account)
	links := t.TempDir()
	harness.Check(t, os.Symlink(complete.Path, filepath.Join(links, "kubectl_complete-placement")))
	viaKubectl := tenant.Account.KubectlCommand(t.Context(), "__complete", "placement", "wa")
	viaKubectl.Env = append(viaKubectl.Env, "PATH="+links+string(os.PathListSeparator)+filepath.Dir(complete.Path))
	run(t, viaKubectl).exits(0, "wait")
	for words, offer := range map[string]string{"status def": "default\n", "wait dep": "deployments/\n", "wait cm/f": "cm/fine\n", "status -n scr": "scratch\n"} {
		// It offers nothing, rather than hang a shell, if the server is slow.
		harness.Eventually(t, "the completion of "+words, func(context.Context) error {
			return harness.Says(plugin(t, tenant.Account, strings.Fields("__complete "+words)...).stdout, offer)
		})
	}

	t.Log("A watch follows a repair, and ends with an interrupt.")
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	harness.Check(t, err)
	defer func() { _ = screen.Close() }()
	watch := pluginCommand(t, tenant.Account, "status", "deploy/app-0", "--watch")
	watch.Stdout, watch.Stderr = screen, screen
	harness.Check(t, watch.Start())
	shows := func(text string) {
		t.Helper()
		harness.Eventually(t, "the watch", func(context.Context) error {
			content, _ := os.ReadFile(screen.Name())
			frames := strings.Split(string(content), "---\n")
			return harness.Says(frames[len(frames)-1], text)
		})
	}
	shows("Invalid: you must act")
	tenant.Apply(deployment, "app-0", "", 0, "app")
	shows("Synced and healthy")
	harness.Check(t, watch.Process.Signal(os.Interrupt))
	harness.Check(t, watch.Wait())
	tenant.AwaitRest()
}

func TestPluginServesAUserOfOneNamespace(t *testing.T) {
	t.Parallel()
	tenant, user := harness.NewTenant(t), sandbox.TenantUser(sandbox.TenantUsers-1)
	developer, err := harness.Box.KCP.Account(user, tenant.Workspace.Path)
	harness.Check(t, err)
	plugin(t, developer, "status").exits(1, "you have no access to it")

	tenant.Apply(`
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: developer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kcp:workspace:access"}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: developer, namespace: shop}
rules:
- {apiGroups: [apps], resources: [deployments], verbs: ["*"]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
- {apiGroups: [workload.kcp.io], resources: [syncrecords], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developer, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: developer}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]`, user)
	tenant.Apply(deployment, "theirs", "", 0, "Bad")
	harness.Eventually(t, "the developer's rights", func(context.Context) error {
		return harness.Says(plugin(t, developer, "status", "-n", "shop").stdout, "in the namespace shop")
	})

	inShop := strings.Replace(deployment, "metadata: {name:", "metadata: {namespace: shop, name:", 1)
	harness.As(t, developer).Apply(inShop, "web", "", 1, "Bad")
	plugin(t, developer, "wait", "-n", "shop", "deploy/web").exits(1, "Invalid", "containers[0].name")
	t.Log(plugin(t, developer, "status", "-n", "shop").exits(0, "Deployment shop/web", "Invalid: you must act", "You may not watch").omits("theirs").stdout)
	harness.As(t, developer).Apply(inShop, "web", "", 1, "app")
	plugin(t, developer, "wait", "-n", "shop").exits(0, "1 object healthy on east")

	t.Log("For an object that is named, get is enough.")
	harness.As(t, developer).Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {a: b}}`)
	plugin(t, developer, "wait", "-n", "shop", "cm/settings").exits(0, "1 object healthy on east").omits("configmaps")
	plugin(t, developer, "wait", "-n", "shop", "cm/absent").exits(1, "does not exist")

	plugin(t, developer, "status").exits(1, "Name a namespace of yours with -n")
	plugin(t, developer, "status", "-A").exits(1, "list and watch on syncrecords")
	plugin(t, developer, "retry").exits(1, "Ask an admin of the workspace to run it")
	tenant.AwaitRest()
}

func TestPluginNamesTheFixForAWrongConnection(t *testing.T) {
	t.Parallel()
	unbound, err := harness.Box.KCP.CreateWorkspace(t.Context(), "root:"+harness.Name(t), sandbox.Stranger(0))
	harness.Check(t, err)
	for _, command := range []string{"status", "wait", "retry"} {
		plugin(t, unbound.Account, command).exits(1, "not bound", `Run "kubectl placement bind"`)
	}
	plugin(t, unbound.Account, "bind").exits(1, "landfall grant")
	plugin(t, harness.Box.Clusters[east].Admin, "status").exits(1, "the server must be a workspace")
	plugin(t, unbound.Account, "status", "--token", "expired").exits(1, "Log in again")
	plugin(t, unbound.Account, "status", "--context", "other").exits(1, `no context "other"`)
	plugin(t, unbound.Account, "status", "--server", unbound.Config.Host+"-typo").exits(1, "that workspace does not exist")
	plugin(t, unbound.Account, "status", "--kubeconfig", filepath.Join(t.TempDir(), "absent.yaml")).exits(1, "absent.yaml")
	plugin(t, unbound.Account, "status", "--kubeconfig", save(t, "app.yaml", "apiVersion: v1\nkind: ConfigMap\n")).exits(1, "app.yaml", "not a kubeconfig")
}
