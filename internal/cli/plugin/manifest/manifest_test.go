package manifest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/resource"
)

const (
	password = "hunter2"
	two      = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: b\n"
	both     = "ConfigMap a, ConfigMap b"
	secret   = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
)

func configMap(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}`
}

// read returns the objects' names, or the error.
func read(t *testing.T, options resource.FilenameOptions, stdin string) string {
	t.Helper()
	objects, err := Read(t.Context(), options, strings.NewReader(stdin))
	if err != nil {
		return err.Error()
	}
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = strings.TrimSpace(object.String() + " " + string(object.Skip))
	}
	return strings.Join(texts, ", ")
}

func files(names ...string) resource.FilenameOptions {
	return resource.FilenameOptions{Filenames: names}
}

func save(t *testing.T, texts map[string]string) string {
	t.Helper()
	directory := t.TempDir()
	for name, text := range texts {
		path := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return directory
}

func nestedLists(levels int) string {
	return strings.Repeat(`{"apiVersion":"v1","kind":"List","items":[`, levels) + configMap("a") + strings.Repeat("]}", levels)
}

// aliases is a Secret in which each of some lists repeats the one before it ten times.
func aliases(value string, lists int) string {
	text := secret + "l0: &l0 " + value + "\n"
	for i := range lists {
		text += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
	}
	return text
}

func TestReadAsPeopleSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(two, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for reason, c := range map[string]struct{ text, want string }{
		"as saved on Windows":  {"\ufeff# app\r\n---\r\napiVersion: apps/v1\r\nkind: Deployment\r\nmetadata:\r\n  name: web\r\n  namespace: shop\r\n---\r\n", "Deployment shop/web"},
		"CR":                   {strings.ReplaceAll(two, "\n", "\r"), both},
		"UTF-16LE":             {utf16(unicode.LittleEndian), both},
		"UTF-16BE":             {utf16(unicode.BigEndian), both},
		"JSON values in a row": {configMap("a") + "\n" + configMap("b"), both},
		"JSON documents":       {configMap("a") + "\n---\n" + configMap("b"), both},
		"a List":               {`{"apiVersion": "v1", "kind": "List", "items": [` + configMap("a") + "," + configMap("b") + "]}", both},
		"a typed list":         {"apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n", "Secret a"},
		"a kind like a list":   {"apiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: a}\n", "AllowList a"},
		"a few aliases":        {aliases("x", 2), "Secret a"},
		"skipped":              {"apiVersion: v1\nkind: Secret\nmetadata: {name: a, annotations: {workload.kcp.io/skip: 'true'}}\n", "Secret a Annotated"},
	} {
		if diff := cmp.Diff(c.want, read(t, files("-"), c.text)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}

func TestRefusalsNameTheCauseAndNoValue(t *testing.T) {
	for reason, c := range map[string]struct{ text, want string }{
		"nothing":              {"# none\n---\napiVersion: v1\nkind: List\nitems: []\n", "there is no object"},
		"no kind":              {"apiVersion: v1\nstringData: {a: " + password + "}\n", "'Kind' is missing"},
		"no version":           {"kind: Secret\nmetadata: {name: a}\nstringData: {a: " + password + "}\n", "apiVersion"},
		"not an object":        {"- " + password + "\n", "array, not a Kubernetes object"},
		"a generated name":     {"apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: a-}\n", "a Job has no metadata.name"},
		"a number for a name":  {"apiVersion: v1\nkind: Secret\nmetadata: {name: 007}\n", "metadata.name"},
		"a syntax error":       {two + "a: " + password + ": c\n", "line 10: mapping values are not allowed"},
		"a value with a star":  {secret + "a: *" + password + "\n", "unknown anchor"},
		"a wrong tag":          {secret + "a: !!int " + password + "\n", "cannot decode"},
		"a template":           {secret + "a: {{ " + password + " }}\n", "invalid map key"},
		"a null key":           {secret + "~: " + password + "\n", "unsupported map key"},
		"text after dashes":    {secret + "--- {a: " + password + "}\n", "document separator"},
		"a cut second value":   {configMap("a") + "\n" + `{"a": "` + password, "yaml"},
		"Lists in Lists":       {nestedLists(maxDepth/2 - 1), "a List within a List"},
		"too large":            {secret + strings.Repeat("#", maxBytes), errTooLarge.Error()},
		"nested Lists":         {nestedLists(4900), errTooDeep.Error()},
		"nested Lists in YAML": {"---\n" + nestedLists(4900), errTooDeep.Error()},
		"many aliases":         {aliases(strings.Repeat("x", 100), 12), errTooLarge.Error()},
		"aliases of much text": {aliases(strings.Repeat("x", 200_000), 2), errTooLarge.Error()},
		"an alias of itself":   {secret + "a: &a [*a]\n", errTooDeep.Error()},
	} {
		if got := read(t, files("-"), c.text); !strings.Contains(got, c.want) || strings.Contains(got, password) {
			t.Errorf("%s: got %.200q, want %q and no value", reason, got, c.want)
		}
	}
}

func TestReadSources(t *testing.T) {
	directory := save(t, map[string]string{"a.yaml": configMap("a"), "b.json": configMap("b"), "below/c.yml": configMap("c"), "README.md": "text"})
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(directory, link); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(directory)))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	overlay := save(t, map[string]string{
		"kustomization.yaml": "namespace: shop\nnamePrefix: my-\nresources: [app.yaml]\nsecretGenerator: [{name: s, files: [notes], options: {disableNameSuffixHash: true}}]\n",
		"app.yaml":           configMap("a"), "notes": "not: valid: YAML",
	})
	for reason, c := range map[string]struct {
		options resource.FilenameOptions
		want    string
	}{
		"a directory":     {files(directory), both},
		"a link to one":   {files(link), both},
		"those below":     {resource.FilenameOptions{Filenames: []string{directory}, Recursive: true}, both + ", ConfigMap c"},
		"a pattern":       {files(filepath.Join(directory, "?.*")), both},
		"URLs":            {files(server.URL+"/a.yaml", server.URL+"/b.json"), both},
		"a missing URL":   {files("http://me:" + password + "@" + host + "/c.yaml?token=" + password), host + "/c.yaml: the server answers 404 Not Found"},
		"a missing file":  {files(link + ".yaml"), "reading a manifest: lstat " + link + ".yaml: no such file or directory"},
		"a kustomization": {resource.FilenameOptions{Kustomize: overlay}, "ConfigMap shop/my-a, Secret shop/my-s"},
	} {
		if diff := cmp.Diff(c.want, read(t, c.options, "")); diff != "" {
			t.Errorf("%s: -want +got:\n%s", reason, diff)
		}
	}
}

func TestRefusalsOfAKustomization(t *testing.T) {
	const plain = "resources: [app.yaml]\n"
	for want, texts := range map[string]map[string]string{
		errTooLarge.Error(): {"kustomization.yaml": plain, "app.yaml": aliases(strings.Repeat("x", 100), 12)},
		errTooDeep.Error():  {"kustomization.yaml": plain, "app.yaml": nestedLists(4900)},
		"missing kind":      {"kustomization.yaml": plain, "app.yaml": "apiVersion: v1\nmetadata: {name: a, annotations: {a: " + password + "}}\n"},
		"literal source":    {"kustomization.yaml": "secretGenerator: [{name: s, literals: [" + password + "]}]\n"},
	} {
		if got := read(t, resource.FilenameOptions{Kustomize: save(t, texts)}, ""); !strings.Contains(got, want) || strings.Contains(got, password) {
			t.Errorf("got %.400q, want %q and no value", got, want)
		}
	}
}
