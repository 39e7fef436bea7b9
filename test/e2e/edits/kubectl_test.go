package edits_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// shell types commands as a tenant, in a folder of its own.
type shell struct {
	*h.Tenant
	cluster *h.Cluster
	dir     string
}

func newShell(t *testing.T) shell {
	t.Helper()
	t.Parallel()
	return shell{h.NewTenant(t), h.On(t, east), t.TempDir()}
}

func (s shell) write(name, content string) {
	s.T.Helper()
	path := filepath.Join(s.dir, name)
	h.Check(s.T, os.MkdirAll(filepath.Dir(path), 0o700))
	h.Check(s.T, os.WriteFile(path, []byte(content), 0o600))
}

func (s shell) command(line string) *exec.Cmd {
	cmd := s.Account.Command(s.T.Context(), "bash", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, "TMPDIR="+s.dir, "HELM_CACHE_HOME="+s.dir, "HELM_CONFIG_HOME="+s.dir, "HELM_DATA_HOME="+s.dir)
	return cmd
}

func (s shell) run(line string) string {
	s.T.Helper()
	out, err := s.command(line).CombinedOutput()
	if err != nil {
		s.T.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// expectFresh waits for an object, and requires that its copy is what the cluster makes of a manifest.
func (s shell) expectFresh(object h.Object, manifest string) {
	s.T.Helper()
	record := s.AwaitRecord(east, object, h.Synced)
	written := &unstructured.Unstructured{Object: parse[map[string]any](s.T, manifest)}
	fresh, err := createFresh(s.cluster, written)
	h.Check(s.T, err)
	copied := s.cluster.Get(s.Copy(east, object))
	if diff := difference(s.T, fresh, copied); diff != "" || warnsOfADifference(record) {
		s.T.Fatalf("the copy of %s has the warnings %q, and differs (-fresh +copy):\n%s", object, record.Warnings, diff)
	}
}

// edit runs a command that patches a list. Where bind has said that kcp does not
// merge lists, it must be refused with advice, and the advised command is run.
func (s shell) edit(guarded bool, line, advice, advised string) {
	s.T.Helper()
	if !guarded {
		s.run(line)
		return
	}
	out, err := s.command(line).CombinedOutput()
	if err == nil {
		s.T.Fatalf("%s is not refused:\n%s", line, out)
	}
	h.Check(s.T, h.Says(string(out), "would damage spec.template.spec.containers", "this kcp replaces a list", advice))
	s.run(advised)
}

func (s shell) isGuarded() bool {
	return strings.Contains(s.run("kubectl placement bind"), "kubectl apply --server-side")
}

const twoContainers = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 0
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      volumes: [{name: cache, emptyDir: {}}]
      containers:
      - name: web
        image: example.com/web:1
        env: [{name: MODE, value: fast}, {name: DEBUG, value: "no"}]
        ports: [{containerPort: 80}]
        volumeMounts: [{name: cache, mountPath: /cache}]
      - {name: proxy, image: "example.com/proxy:1"}
`

func withImage(tag string) string { return strings.Replace(twoContainers, "web:1", "web:"+tag, 1) }

func TestNoKubectlEditLosesFields(t *testing.T) {
	s, shop := newShell(t), h.Deployment("shop")
	guarded := s.isGuarded()
	t.Log("guarded:", guarded)
	s.write("app.yaml", twoContainers)
	s.run("kubectl apply -f app.yaml")

	t.Log("What touches no list goes through.")
	s.write("app.yaml", strings.Replace(twoContainers, "replicas: 0", "replicas: 1", 1))
	s.run("kubectl apply -f app.yaml && kubectl scale deployment/shop --replicas=0 && kubectl label deployment/shop a=b && kubectl label deployment/shop a-")
	s.expectFresh(shop, twoContainers)

	t.Log("The hub redoes the merge of a client-side apply, also one that keeps no value of a list.")
	bare := strings.Replace(withImage("2"), `[{name: MODE, value: fast}, {name: DEBUG, value: "no"}]`, "[{name: MODE, value: slow}]", 1)
	bare, _, _ = strings.Cut(bare, "        ports:")
	s.write("app.yaml", bare)
	s.awaitOutput("kubectl diff -f app.yaml", 1, "+        image: example.com/web:2", "+          value: slow", "-        - name: DEBUG", "-        name: proxy")
	s.write("app.yaml", withImage("2"))
	if changes := s.run("kubectl diff -f app.yaml 2>warnings | grep '^[-+]    ' || true"); changes != "-        image: example.com/web:1\n+        image: example.com/web:2\n" {
		t.Errorf("a new image has the diff:\n%s", changes)
	}
	if warnings := s.run("cat warnings"); strings.Contains(warnings, "--server-side is exact") != guarded {
		t.Errorf("the diff has the warnings %q", warnings)
	}
	recreated := strings.Replace(withImage("2"), "replicas: 0", "replicas: 0\n  strategy: {type: Recreate}", 1)
	for _, manifest := range []string{withImage("2"), bare, recreated, strings.Replace(withImage("2"), `{name: MODE, value: fast}, {name: DEBUG, value: "no"}`, `{name: DEBUG, value: "no"}, {name: MODE, value: fast}`, 1)} {
		s.write("app.yaml", manifest)
		s.run("kubectl apply -f app.yaml")
		s.expectFresh(shop, manifest)
	}
	h.Check(t, h.Says(s.run("kubectl apply -f app.yaml && kubectl diff -f app.yaml"), "unchanged"))

	t.Log("Its fields keep their manager, so a server-side apply can take them out.")
	for _, manifest := range []string{bare, withImage("2")} {
		s.write("app.yaml", manifest)
		s.run("kubectl apply -f app.yaml --server-side && kubectl apply -f app.yaml --server-side")
		s.expectFresh(shop, manifest)
	}

	const replace = " --dry-run=client -o yaml | kubectl replace -f -"
	set := "kubectl set image deployment/shop web=example.com/web:3"
	s.AwaitRest(shop) // A replace names a version, which a late status would outdate.
	s.edit(guarded, set, replace, set+replace)
	s.expectFresh(shop, withImage("3"))

	patch := `kubectl patch deployment/shop -p '{"spec":{"template":{"spec":{"containers":[{"name":"web","image":"example.com/web:4"}]}}}}'`
	s.AwaitRest(shop)
	s.edit(guarded, patch, replace, patch+replace)
	s.expectFresh(shop, withImage("4"))

	s.AwaitRest(shop)
	s.edit(guarded, `KUBE_EDITOR="sed -i.old s/web:4/web:5/" kubectl edit deployment/shop`, "kubectl replace -f FILE", "kubectl replace -f kubectl-edit-*.yaml")
	s.expectFresh(shop, withImage("5"))

	t.Log("A patch that holds the whole list goes through.")
	s.run("kubectl create deployment small --image=example.com/small:1 --replicas=0 && kubectl set image deployment/small small=example.com/small:2")
	s.AwaitRest(h.Deployment("small"))
	s.run("kubectl set env deployment/small A=1 --dry-run=client -o yaml | kubectl replace -f - && kubectl rollout restart deployment/small")
}

func TestNoHelmUpgradeLosesFields(t *testing.T) {
	program, err := binaries.Path(t.Context(), binaries.Helm)
	h.Check(t, err)
	s, shop := newShell(t), h.Deployment("shop")
	guarded, upgrade := s.isGuarded(), program+" upgrade --install shop ./chart"
	s.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	release := func(manifest string) string {
		s.write("chart/templates/app.yaml", manifest)
		return strings.Replace(manifest, "{name: shop}", "{name: shop, annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: default}}", 1)
	}
	release(twoContainers)
	s.run(upgrade)

	// Helm has one name in both modes, and a patch that only deletes leaves no trace in managed fields.
	const serverSide = " --server-side=true --force-conflicts"
	for _, manifest := range []string{strings.Replace(twoContainers, `, {name: DEBUG, value: "no"}`, "", 1), withImage("2")} {
		want := release(manifest)
		s.edit(guarded, upgrade+" --server-side=false", serverSide, upgrade+serverSide)
		s.expectFresh(shop, want)
	}
}

const withNulls = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nulls
  annotations:
spec:
  replicas:
  updateStrategy:
  selector: {matchLabels: {app: nulls}}
  template:
    metadata:
      labels: {app: nulls, sandbox.landfall/manual: "true"}
      annotations:
    spec:
      affinity: {podAffinity: null}
      tolerations: [{key: a, operator: Exists, value: null}]
      volumes:
      containers:
      - name: main
        image: example.com/main:1
        readinessProbe: {grpc: {port: 9000}}
  volumeClaimTemplates:
  - metadata: {name: data, creationTimestamp: null}
    spec: {accessModes: [ReadWriteOnce], storageClassName: null, resources: {requests: {storage: 1Mi}}}
`

func TestNullsAreTakenInBothModesOfApply(t *testing.T) {
	s, set := newShell(t), h.Named("apps/v1", "StatefulSet", "nulls")
	for _, apply := range []string{"kubectl apply -f app.yaml", "kubectl apply -f app.yaml --server-side"} {
		for _, manifest := range []string{withNulls, withNulls, strings.Replace(withNulls, "key: a", "key: b", 1)} {
			s.write("app.yaml", manifest)
			s.run(apply)
			s.expectFresh(set, manifest)
		}
		h.Check(t, h.Says(s.run("kubectl describe -f app.yaml && kubectl get -f app.yaml && kubectl rollout status -f app.yaml --watch=false"), "grpc <pod>:9000"))
		s.Delete(set)
		s.AwaitNoRecord(east, set)
	}

	const service = `{apiVersion: v1, kind: Service, metadata: {name: nulls}, spec: {clusterIP: null, ports: [{port: 80, nodePort: null, protocol: null}]}}`
	s.write("service.yaml", "--- \n"+service)
	s.run("kubectl apply -f service.yaml --server-side")
	s.expectFresh(h.Named("v1", "Service", "nulls"), service)
}
