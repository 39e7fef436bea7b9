package hostnames_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/hostnames"
)

// workspace has the same Services in each namespace.
type workspace map[string]hostnames.Fate

func (w workspace) Fate(namespace string) hostnames.Fate { return w[namespace] }

func (workspace) HasService(_, name string) bool {
	return slices.Contains([]string{"api", "db", "svc", "a", "b", "c", "d"}, name)
}

var fates = workspace{"shop": hostnames.Hashed, "default": hostnames.Reserved, "kube-system": hostnames.Reserved, "far": hostnames.Elsewhere, "bank": hostnames.Taken}

// warnings also checks that the syncer's shortcut misses nothing.
func warnings(t *testing.T, kind, body string) []string {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: v1, kind: "+kind+", "+body+"}"), &object.Object); err != nil {
		t.Fatal(err)
	}
	object.SetNamespace("shop")
	got := hostnames.Warnings(object, fates)
	if len(got) > 0 && !hostnames.MentionsIn(object).MayName(func(namespace string) bool { return fates[namespace] != hostnames.Unchanged }) {
		t.Errorf("%s: its mentions lack the namespace", body)
	}
	return got
}

func TestForms(t *testing.T) {
	for warns, texts := range map[bool][]string{
		true: {
			"api.shop", "api.shop:8080", "API.Shop.", "http://api.shop/v1", "postgres://u:p@db.shop:5432/x", "--peers=x:1,db.shop:2", "${HOST:-api.shop}",
			"db-0.db.shop", "$(POD).db.shop", "_grpc._tcp.api.shop", "svc.shop.svc", "api.shop.svc.example.org", "dns:///api.shop:80",
			"made-by-operator.shop.svc", "x-0.x.shop.svc.cluster.local.", "*.shop.svc.cluster.local", "${NAME}.shop.svc", "shop.svc.cluster.local",
			"db.default", "db.default.svc", `{"a": "x\ndb.shop"}`, "tcp/db.shop:80", "10-0-0-1.shop.pod.cluster.local", "api.far", "a.b\nc.d api.shop\n",
		},
		false: {
			"api", "shop", "nothing.shop", "my_api.shop", "api.shop.example.com", "api.shopping", "api.shop-2", "com.example.api.shop", "/etc/api.shop", ".shop",
			"api.kept", "api.kept.svc.cluster.local", "api.$(NAMESPACE).svc", "x.shop.svcs", "x.shop.svc.timeout", "shop.svc", "...", ".svc",
			"my-service.default.svc.cluster.local", "x.shop.pod", "kubernetes.default", "https://kubernetes.default.svc", "kube-dns.kube-system.svc.cluster.local",
		},
	} {
		for _, text := range texts {
			if got := warnings(t, "ConfigMap", fmt.Sprintf("data: {key: %q}", text)); (len(got) > 0) != warns {
				t.Errorf("%q: got %q", text, got)
			}
		}
	}
}

func TestWhatIsSaid(t *testing.T) {
	const (
		hashed = " in the namespace shop. That name will not resolve to it, since the namespace has another name on the cluster: " +
			"use the Service's name alone, or place the namespace on a target that keeps original names, which your operator can set up"
		reserved = " in the namespace default. That name will not resolve to it, since the namespace has another name on the cluster: " +
			"move the Service to a namespace whose name is not reserved, on a target that keeps original names"
		elsewhere = " in the namespace far. That name will not resolve to it, since the namespace does not run on this cluster: " +
			"place both namespaces on one target that keeps original names, or use an outside address"
	)
	var many []string
	for i := range 40 {
		many = append(many, fmt.Sprintf("host.domain%d", i))
	}
	for name, c := range map[string]struct {
		kind, body string
		want       []string
	}{
		"one for each Service": {
			"Pod", `spec: {args: [x, api.shop, api.shop.svc, db.default], url: api.far}`,
			[]string{"spec.args[1] names the Service api" + hashed, "spec.args[3] names the Service db" + reserved, "spec.url names the Service api" + elsewhere},
		},
		"binary data": {"ConfigMap", "binaryData: {url: " + base64.StdEncoding.EncodeToString([]byte("db.shop")) + "}", []string{"binaryData.url names the Service db" + hashed}},
		"a name that is taken": {"Pod", `spec: {url: db.bank}`, []string{
			"spec.url names the Service db in the namespace bank. That name will not resolve to it, since the namespace is someone else's on the cluster, " +
				"whose Service may answer in its place: give yours another name, or another target",
		}},
		"an annotation": {"Pod", `metadata: {annotations: {backend: api.shop}}`, []string{"metadata.annotations.backend names the Service api" + hashed}},
		"what is not copied": {
			"Pod", `metadata: {name: api.shop, annotations: {kubectl.kubernetes.io/last-applied-configuration: api.shop}}, status: {at: api.shop}`, nil,
		},
		"nothing of a Secret":    {"Secret", "data: {url: " + base64.StdEncoding.EncodeToString([]byte("db.shop")) + "}", []string{"data.url names a Service" + hashed}},
		"nor of what may be one": {"Pod", `spec: {token: hunter2.shop.svc}`, []string{"spec.token names a Service" + hashed}},
		"a key stays text":       {"Widget", `spec: {"a\e[2J\nb": api.shop}`, []string{"spec.a [2J b names the Service api" + hashed}},
		"among many hosts":       {"Pod", `spec: {hosts: "` + strings.Join(many, " ") + ` api.shop"}`, []string{"spec.hosts names the Service api" + hashed}},
		"too many": {"Pod", `spec: {x: "d.shop c.shop b.shop a.shop db.shop"}`, []string{
			"spec.x names the Service a" + hashed, "spec.x names the Service b" + hashed, "spec.x names the Service c" + hashed,
			"spec.x names the Service d" + hashed + ". The object has 1 more of these",
		}},
	} {
		if diff := cmp.Diff(c.want, warnings(t, c.kind, c.body)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
