package install_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// behindProxy gives the operator a kubeconfig whose server only a proxy can reach.
func (s *site) behindProxy(t *testing.T) {
	// A client that ignores the proxy finds this at the server's address.
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	direct, err := url.Parse(s.kcp.Admin.Config.Host)
	harness.Check(t, err)
	hidden := deadEnd.Listener.Addr().String()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != hidden {
			t.Errorf("the proxy was asked to %s %s", r.Method, r.Host)
			return
		}
		tunnel(t, w, direct.Host)
	}))
	t.Cleanup(proxy.Close)
	s.run(t, "cp operator.kubeconfig proxied.kubeconfig")
	harness.Check(t, sandbox.EditKubeconfig(s.path("proxied.kubeconfig"), func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.ProxyURL = strings.Replace(cluster.Server, direct.Host, hidden, 1), proxy.URL
	}))

	const join = "landfall join east --kubeconfig proxied.kubeconfig --cluster-kubeconfig east.kubeconfig >/dev/null"
	s.run(t, "landfall install --kubeconfig proxied.kubeconfig --hub-kubeconfig proxied-hub.kubeconfig")
	s.run(t, join+" --syncer-kubeconfig proxied-syncer.kubeconfig")
	// The proxy would refuse this address.
	s.run(t, join+" --syncer-kubeconfig direct-syncer.kubeconfig --server https://"+direct.Host)
	for _, written := range []string{"proxied-hub", "proxied-syncer", "direct-syncer"} {
		s.run(t, "kubectl --kubeconfig "+written+".kubeconfig get synctarget east")
	}
}

func tunnel(t *testing.T, w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		t.Error(err)
		return
	}
	defer server.Close() //nolint:errcheck // The tunnel has ended.
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		t.Error(err)
		return
	}
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(server, client)
}

// withOIDC runs both programs with an expired ID token, and a refresh token that is good once.
func (s *site) withOIDC(t *testing.T) {
	idToken := func(lifetime time.Duration) string {
		return "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(lifetime).Unix())) + ".c2ln"
	}
	fresh := idToken(time.Hour)
	var unused atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/token":
			fmt.Fprintf(w, `{"token_endpoint": "http://%s/token"}`, r.Host)
		case r.PostFormValue("refresh_token") == "first" && unused.Swap(false):
			fmt.Fprintf(w, `{"access_token": "unused", "id_token": %q, "refresh_token": "second"}`, fresh)
		default:
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		}
	}))
	t.Cleanup(issuer.Close)

	// Each of them reaches several workspaces.
	for workspace, command := range map[string]string{
		"root":   "landfall install --workspace " + providerPath,
		shopPath: "kubectl placement bind " + providerPath + " --no-placement",
	} {
		admin, err := s.kcp.Account(sandbox.Admin, workspace)
		harness.Check(t, err)
		admin, err = admin.SaveAs(s.path("oidc.kubeconfig"))
		harness.Check(t, err)
		// The sandbox's kcp knows static tokens only, so a gateway checks the ID token for it.
		harness.Intercept(t, admin.Kubeconfig).Inject(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Set("Authorization", strings.Replace(r.Header.Get("Authorization"), fresh, admin.Config.BearerToken, 1))
			return false
		})
		harness.Check(t, sandbox.EditKubeconfig(admin.Kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			*user = clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
				"idp-issuer-url": issuer.URL, "client-id": "landfall", "id-token": idToken(-time.Hour), "refresh-token": "first",
			}}}
		}))
		unused.Store(true)

		s.run(t, command+" --kubeconfig oidc.kubeconfig")
		saved, err := clientcmd.BuildConfigFromFlags("", admin.Kubeconfig)
		harness.Check(t, err)
		if tokens := saved.AuthProvider.Config; tokens["id-token"] != fresh || tokens["refresh-token"] != "second" {
			t.Errorf("%s has left the tokens %v", command, tokens)
		}
	}
}
