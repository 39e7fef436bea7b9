package kubeconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

const (
	token    = "hunter2"
	server   = "https://kcp.example.com/clusters/root:team"
	clusters = "clusters:\n- name: c\n  cluster:\n    server: " + server + "\n    certificate-authority: ca.crt\n"
	users    = "users:\n- name: u\n  user:\n    token: " + token + "\n"
	contexts = "current-context: x\ncontexts:\n- name: x\n  context: {cluster: c, user: u, namespace: shop}\n"
	clean    = "apiVersion: v1\nkind: Config\n" + clusters + users + contexts
)

// save writes a kubeconfig, and the files that it can refer to, to a new directory.
func save(t *testing.T, text string) string {
	t.Helper()
	directory := t.TempDir()
	for name, content := range map[string]string{"config": text, "ca.crt": "ca", "token": token + "\r\n"} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(directory, "config")
}

func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }

func expectClean(t *testing.T, config *rest.Config, err error, path string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{server, token, beside(path, "ca.crt")}, []string{config.Host, config.BearerToken, config.CAFile}); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestLoadAsPeopleSaveIt(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	asUTF16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for reason, text := range map[string]string{
		"clean":              clean,
		"CRLF and a mark":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":             asUTF16,
		"JSON and a mark":    "\ufeff" + string(asJSON),
		"separators":         "# mine\n---\n" + clean + "---\n# end\n",
		"the first one wins": clean + "---\n" + strings.NewReplacer(token, "other", "current-context: x", "current-context: z").Replace(clean),
		"a token file":       strings.Replace(clean, "token: "+token, "tokenFile: token", 1),
	} {
		t.Run(reason, func(t *testing.T) {
			path := save(t, text)
			config, err := Load(path)
			expectClean(t, config, err, path)
		})
	}
}

func TestLoadMergesTheEnvironmentsList(t *testing.T) {
	first, second := save(t, users+contexts), save(t, strings.Replace(clean, token, "other", 1))
	t.Setenv("KUBECONFIG", strings.Join([]string{beside(first, "missing"), first, "", second}, string(filepath.ListSeparator)))
	config, err := Load("")
	expectClean(t, config, err, second)
}

func TestErrorsNameFileAndCause(t *testing.T) {
	for want, text := range map[string]string{
		"it is empty":                       "# nothing\n",
		"line 11: mapping values":           strings.Replace(clean, token, token+": x", 1),
		"several YAML documents":            clusters + "---\n" + users + "---\n" + contexts,
		"only the first":                    "---\n---\n" + clean,
		"save it as UTF-8":                  "# caf\xe9\n" + clean,
		"not a valid kubeconfig":            strings.Replace(clean, token, "!!int "+token, 1),
		"starts with * needs quotes":        strings.Replace(clean, token, "*"+token, 1),
		"not a kubeconfig: expected":        token + "\n",
		"kind Config":                       "apiVersion: v1\nkind: Secret\nstringData: {token: " + token + "}\n",
		"has the wrong type":                strings.Replace(clean, token, "["+token+"]", 1),
		"is not base64":                     strings.Replace(clean, "token: "+token, "client-key-data: "+token+"!", 1),
		`entries of one list are named "u"`: clusters + contexts + users + strings.TrimPrefix(users, "users:\n"),
		"sets no current-context":           clusters + users,
		`no cluster "c"`:                    users + contexts,
		`no user "u"`:                       clusters + contexts,
		"has no server":                     strings.Replace(clean, server, "", 1),
		"no user or password in it":         strings.Replace(clean, server, "https://me:"+token+"@kcp", 1),
		"must be a URL":                     strings.Replace(clean, server, "https://me:"+token+"/@kcp", 1),
		"or host:port":                      strings.Replace(clean, server, "me:"+token+"@kcp:6443", 1),
		"absent.crt":                        strings.Replace(clean, "ca.crt", "absent.crt", 1),
		"proxy-url":                         strings.Replace(clean, "certificate-authority: ca.crt", "proxy-url: ftp://me:"+token+"@proxy", 1),
	} {
		path := save(t, text)
		_, err := Load(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q with the path and without the token", err, want)
		}
	}
}

func TestAnErrorInOneFileQuotesNoOther(t *testing.T) {
	first, second := save(t, "a: b: c"), save(t, users+strings.TrimPrefix(users, "users:\n"))
	t.Setenv("KUBECONFIG", first+string(filepath.ListSeparator)+second)
	if _, err := Load(""); err == nil || !strings.Contains(err.Error(), first) || strings.Contains(err.Error(), token) {
		t.Errorf("got %v, want the first file and no token", err)
	}
}

func TestThereIsNoDefaultServer(t *testing.T) {
	home := clientcmd.RecommendedHomeFile
	t.Cleanup(func() { clientcmd.RecommendedHomeFile = home })
	clientcmd.RecommendedHomeFile = filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for variable, want := range map[string]string{"": "no kubeconfig", save(t, ""): "it is empty", filepath.Join(t.TempDir(), "missing"): "missing: file does not exist"} {
		t.Setenv("KUBECONFIG", variable)
		if config, err := Load(""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("KUBECONFIG=%s: got %v, %v; want %q", variable, config, err, want)
		}
	}
}

func TestResolveAppliesOverrides(t *testing.T) {
	path := save(t, clean)
	for given, want := range map[string]string{"": "shop", "lab": "lab"} {
		_, namespace, err := Resolve(path, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: given}})
		if err != nil || namespace != want {
			t.Errorf("-n %q: got %q, %v; want %q", given, namespace, err, want)
		}
	}
}

func TestFiles(t *testing.T) {
	path := save(t, strings.Replace(clean, "token: "+token, "tokenFile: token\n    client-certificate: tls.crt\n    client-key: tls.key", 1))
	want := []string{beside(path, "ca.crt"), path, beside(path, "tls.crt"), beside(path, "tls.key"), beside(path, "token")}
	if diff := cmp.Diff(want, Files(path)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
	broken := save(t, "{")
	if diff := cmp.Diff([]string{broken}, Files(broken)); diff != "" {
		t.Errorf("a broken kubeconfig: -want +got:\n%s", diff)
	}
}
