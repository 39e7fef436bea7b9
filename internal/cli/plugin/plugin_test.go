package plugin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/landfall-project/landfall/internal/version"
)

func run(t *testing.T, commandLine string) (code int, stdout, stderr string) {
	t.Helper()
	streams, _, out, errOut := genericiooptions.NewTestIOStreams()
	code = Run(t.Context(), strings.Fields(commandLine), streams)
	return code, out.String(), errOut.String()
}

func TestUsageErrorsExitOne(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	for args, want := range map[string]string{
		"stats":                        `unknown command "stats"`,
		"wait --bogus":                 `See "kubectl placement wait --help".`,
		"wait --for=ready":             "--for is healthy, synced or complete",
		"wait deploy/a -l a=b":         "give only one of names, -f, -k and -l",
		"wait --selector=":             "--selector is empty",
		"wait deploy/a -A":             "use -n, not -A",
		"wait -f a -k b":               "give only one of",
		"wait --filename=":             "--filename is empty",
		"wait --kustomize=":            "--kustomize is empty",
		"retry --as-user-extra a":      "takes KEY=VALUE",
		"status -o wide":               "--output is json or yaml",
		"locations -o wide":            "--output is json or yaml",
		"locations --timeout=0":        "--timeout must be more than zero",
		"bind Root/x":                  "is not a workspace path",
		"bind --no-placement --name x": "none of the others can be",
		"bind --location-selector a>1": "--location-selector",
		"retry":                        "missing: file does not exist",
	} {
		if code, _, stderr := run(t, "kubectl-placement "+args); code != ExitFailure || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d with %q, want 1 with %q", args, code, stderr, want)
		}
	}
}

func TestWrongServersNameTheFix(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusNotFound:     "the server must be a workspace",
		http.StatusForbidden:    "you have no access to it",
		http.StatusUnauthorized: "does not accept your credentials",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "message": "no\u001b[2J"}`, status)
		}))
		t.Cleanup(server.Close)
		path := filepath.Join(t.TempDir(), "config")
		config := fmt.Sprintf("clusters: [{name: c, cluster: {server: %q}}]\ncontexts: [{name: c, context: {cluster: c}}]\n", server.URL)
		if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("KUBECONFIG", path)
		code, _, stderr := run(t, "kubectl-placement wait --context c")
		if code != ExitFailure || !strings.Contains(stderr, want) || strings.Contains(stderr, "\x1b") {
			t.Errorf("HTTP %d: exit %d with %q, want 1 with %q and no escape", status, code, stderr, want)
		}
	}
}

func TestConnectionFlagsReachTheServer(t *testing.T) {
	headers := make(chan http.Header, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case headers <- r.Header:
		default:
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	_, _, stderr := run(t, "kubectl-placement status -s "+server.URL+" --insecure-skip-tls-verify --token t --as ann --as-uid 7 --as-group g "+
		"--as-user-extra team=a --request-timeout 1m --disable-compression --tls-server-name kcp -n shop")
	if len(headers) == 0 {
		t.Fatalf("the server got no request: %s", stderr)
	}
	got := <-headers
	for name, want := range map[string]string{
		"Authorization": "Bearer t", "Impersonate-User": "ann", "Impersonate-Uid": "7", "Impersonate-Group": "g", "Impersonate-Extra-Team": "a",
	} {
		if got.Get(name) != want {
			t.Errorf("%s: got %q, want %q", name, got.Get(name), want)
		}
	}
}

func TestAManifestPastALimitIsNoTimeout(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	streams, in, _, stderr := genericiooptions.NewTestIOStreams()
	in.WriteString(strings.Repeat(`{"apiVersion":"v1","kind":"List","items":[`, 4900) + strings.Repeat("]}", 4900))
	if code := Run(t.Context(), strings.Fields("kubectl-placement wait -f -"), streams); code != ExitFailure || !strings.Contains(stderr.String(), "limit") {
		t.Errorf("exit %d with %q, want 1 with the limit", code, stderr)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	for commandLine, want := range map[string]string{
		"kubectl-placement --version":                     version.String() + "\n",
		"/usr/bin/kubectl_complete-placement wait --for=": "healthy\nsynced\ncomplete\n:4\n",
	} {
		if code, stdout, _ := run(t, commandLine); code != ExitSuccess || stdout != want {
			t.Errorf("%s: exit %d with %q, want 0 with %q", commandLine, code, stdout, want)
		}
	}
}
