package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func configMap(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}`
}

func names(objects []Object, err error) string {
	if err != nil {
		return err.Error()
	}
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = strings.TrimSpace(object.String() + " " + string(object.Skip))
	}
	return strings.Join(texts, ", ")
}

func TestReadStandardInput(t *testing.T) {
	const failure = "standard input: the document at line 1: "
	for reason, c := range map[string]struct{ text, want string }{
		"as saved on Windows": {"\ufeff# app\r\n---\r\napiVersion: apps/v1\r\nkind: Deployment\r\nmetadata:\r\n  name: web\r\n  namespace: shop\r\n---\r\n", "Deployment shop/web"},
		"a List":              {`{"apiVersion": "v1", "kind": "List", "items": [` + configMap("a") + "," + configMap("b") + "]}", "ConfigMap a, ConfigMap b"},
		"a typed list":        {"apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n", "Secret a"},
		"a kind like a list":  {"apiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: a}\n", "AllowList a"},
		"skipped":             {"apiVersion: v1\nkind: Secret\nmetadata: {name: a, annotations: {workload.kcp.io/skip: 'true'}}\n", "Secret a Annotated"},
		"nothing":             {"# none\n---\napiVersion: v1\nkind: List\nitems: []\n", "there is no object in -"},
		"no kind":             {"replicas: 3\n", failure + "it needs an apiVersion and a kind"},
		"not an object":       {"- a\n", failure + "it is not a Kubernetes object"},
		"a generated name":    {"apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: a-}\n", failure + "the Job has no metadata.name; wait on a generated name as KIND/NAME"},
		"a number for a name": {"apiVersion: v1\nkind: Secret\nmetadata: {name: 007}\n", failure + "metadata.name has the wrong type; a value that looks like a number or a boolean needs quotes"},
	} {
		if diff := cmp.Diff(c.want, names(Read([]string{"-"}, false, strings.NewReader(c.text)))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}

func TestReadDirectory(t *testing.T) {
	directory := t.TempDir()
	if err := os.Mkdir(filepath.Join(directory, "below"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"a.yaml": configMap("a"), "b.json": configMap("b"), "below/c.yml": configMap("c"), "README.md": "text"} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for recursive, want := range map[bool]string{false: "ConfigMap a, ConfigMap b", true: "ConfigMap a, ConfigMap b, ConfigMap c"} {
		if got := names(Read([]string{directory}, recursive, nil)); got != want {
			t.Errorf("recursive=%t: got %s, want %s", recursive, got, want)
		}
	}
}
