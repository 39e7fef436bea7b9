package install_test

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// publisher is the only login that may write to the registry.
var publisher = base64.StdEncoding.EncodeToString([]byte("publisher:password"))

// registry is an OCI registry on loopback, behind TLS, that anyone may read.
type registry struct {
	server *httptest.Server
	host   string
	// name is the page's $REGISTRY.
	name string
	// env sets that, and has programs trust the registry.
	env []string
}

func startRegistry(t *testing.T, group *process.Group) *registry {
	t.Helper()
	store, err := group.Launch(t.Context(), process.Spec{
		Name: binaries.Registry, Path: tool(t, binaries.Registry), Ports: 1,
		Args: func(ports []int) []string { return []string{"--port", strconv.Itoa(ports[0])} },
		Ready: func(_ context.Context, ports []int) error {
			connection, err := net.Dial("tcp", process.Address(ports[0]))
			if err != nil {
				return err
			}
			return connection.Close()
		},
	})
	harness.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: process.Address(store.Ports()[0])})
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Header.Get("Authorization") != "Basic "+publisher {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	trusted, host := t.TempDir(), server.Listener.Addr().String()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	harness.Check(t, os.WriteFile(filepath.Join(trusted, "registry.pem"), certificate, 0o600))
	name := host + "/team"
	return &registry{server: server, host: host, name: name, env: []string{"REGISTRY=" + name, "SSL_CERT_DIR=" + trusted}}
}

// login returns the environment of someone who has run "docker login" as the publisher.
func (r *registry) login(t *testing.T) []string {
	t.Helper()
	home := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(home, "config.json"), fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.host, publisher), 0o600))
	return helmHome(home)
}

// get returns one of a repository's manifests or blobs, by its tag or by its digest, which it checks.
func (r *registry) get(t *testing.T, repository, kind, reference string) []byte {
	t.Helper()
	response, err := r.server.Client().Get(r.server.URL + "/v2/" + repository + "/" + kind + "/" + reference)
	harness.Check(t, err)
	defer response.Body.Close() //nolint:errcheck // It has been read.
	content, err := io.ReadAll(response.Body)
	harness.Check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", response.Request.URL, response.Status, content)
	}
	if strings.HasPrefix(reference, "sha256:") && digestOf(content) != reference {
		t.Fatalf("%s has the digest %s", response.Request.URL, digestOf(content))
	}
	return content
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
