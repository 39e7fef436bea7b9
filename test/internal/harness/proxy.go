package harness

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/sandbox"
)

// Fault may answer a request in the real server's place, and says whether it has.
type Fault func(http.ResponseWriter, *http.Request) (answered bool)

// Proxy stands between a client and a real server.
type Proxy struct {
	server *httptest.Server
	fault  atomic.Pointer[Fault]
}

// Intercept puts a Proxy into a kubeconfig that authenticates with a token. With
// kcp it covers the provider workspace only: virtual workspaces have their own URLs.
func Intercept(t testing.TB, kubeconfig string) *Proxy {
	t.Helper()
	p := &Proxy{}
	Check(t, sandbox.EditKubeconfig(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		upstream, err := url.Parse(cluster.Server)
		Check(t, err)
		forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: upstream.Scheme, Host: upstream.Host})
		forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
		forward.Transport, err = rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: cluster.CertificateAuthorityData}})
		Check(t, err)

		p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if fault := p.fault.Load(); fault == nil || *fault == nil || !(*fault)(w, r) {
				forward.ServeHTTP(w, r)
			}
		}))
		p.server.Config.ErrorLog = forward.ErrorLog
		p.server.StartTLS()
		t.Cleanup(func() {
			p.Cut()
			p.server.Close()
		})
		cluster.Server = p.server.URL + upstream.Path
		cluster.CertificateAuthorityData = append(cluster.CertificateAuthorityData,
			pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})...)
	}))
	return p
}

// Inject applies a Fault to new requests, or none if it is nil. Open watches go on.
func (p *Proxy) Inject(fault Fault) { p.fault.Store(&fault) }

// Cut drops every connection, now and until the next Inject.
func (p *Proxy) Cut() {
	p.Inject(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	p.server.CloseClientConnections()
}
