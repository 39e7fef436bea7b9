package harness

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/sandbox"
)

// InterceptAll is Intercept for virtual workspaces too: the kubeconfig's proxy-url leads every connection to the Proxy.
func InterceptAll(t testing.TB, kubeconfig string) *Proxy {
	t.Helper()
	proxy := Intercept(t, kubeconfig)
	Check(t, sandbox.EditKubeconfig(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		server, err := url.Parse(cluster.Server)
		Check(t, err)
		tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			far, err := net.Dial("tcp", server.Host)
			if err != nil {
				panic(http.ErrAbortHandler)
			}
			defer func() { _ = far.Close() }()
			near, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				panic(http.ErrAbortHandler)
			}
			defer func() { _ = near.Close() }()
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			_, _ = io.Copy(near, far)
		}))
		t.Cleanup(tunnel.Close)
		cluster.ProxyURL = tunnel.URL
	}))
	return proxy
}

// Restart drops every connection and applies a Fault, or none if it is nil. Each
// watch is then refused until its list, as by a kcp that has restarted.
func (p *Proxy) Restart(fault Fault) {
	var listed sync.Map
	p.Cut()
	p.Inject(func(w http.ResponseWriter, r *http.Request) bool {
		key := r.URL.Path + "?" + r.URL.Query().Get("fieldSelector")
		if !r.URL.Query().Has("watch") {
			listed.Store(key, true)
		} else if _, found := listed.Load(key); !found {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		return fault != nil && fault(w, r)
	})
}

// Hide makes virtual workspaces treat objects as kcp does those that lack a claim's
// label. names has, for each resource, the name of the one to hide, or "" for all.
func Hide(names map[string]string) Fault {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/services/") {
			return false
		}
		last, parent, query := path.Base(r.URL.Path), path.Base(path.Dir(r.URL.Path)), r.URL.Query()
		if name, hidden := names[parent]; hidden && (name == "" || name == last) {
			AnswerNotFound(w, parent, last)
			return true
		}
		switch name, hidden := names[last]; {
		case hidden && name == "":
			query.Set("labelSelector", "matches=nothing")
		case hidden:
			query.Set("fieldSelector", "metadata.name!="+name)
		}
		r.URL.RawQuery = query.Encode()
		return false
	}
}

// AnswerNotFound gives the 404 of one object.
func AnswerNotFound(w http.ResponseWriter, resource, name string) {
	status := apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name).Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusNotFound)
	_ = json.NewEncoder(w).Encode(status) //nolint:errchkjson // The client may have gone.
}
