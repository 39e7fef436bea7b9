package sandbox

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// frontProxy stands in for kcp's, which is another binary: it sends a workspace's
// requests to the shard that has it. Callers' tokens pass through unchanged.
type frontProxy struct {
	url       string
	token     string
	transport http.RoundTripper

	mu     sync.Mutex
	shards []string // URLs, the root's first
	homes  map[string]home
}

// home is where a workspace is.
type home struct{ shard, logicalCluster string }

func startFrontProxy(certificate, key []byte, token string) (*frontProxy, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, err
	}
	p := &frontProxy{token: token, homes: map[string]home{}}
	if p.transport, err = rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", process.Address(0))
	if err != nil {
		return nil, fmt.Errorf("starting the front proxy: %w", err)
	}
	p.url = "https://" + listener.Addr().String()
	server := &http.Server{
		Handler:           p,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: patience,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	return p, nil
}

func (p *frontProxy) add(shard string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shards = append(p.shards, shard)
}

func (p *frontProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	shards := p.shards
	p.mu.Unlock()
	if len(shards) == 0 {
		http.Error(w, "the root shard is starting", http.StatusServiceUnavailable)
		return
	}
	// The root shard answers for a workspace that no shard has.
	destination := shards[0] + r.URL.Path
	if tail, scoped := strings.CutPrefix(r.URL.Path, "/clusters/"); scoped {
		workspace, _, _ := strings.Cut(tail, "/")
		if h, found := p.locate(r.Context(), shards, workspace); found {
			destination = h.shard + "/clusters/" + h.logicalCluster + strings.TrimPrefix(tail, workspace)
		}
	}
	shard, path, _ := strings.Cut(strings.TrimPrefix(destination, "https://"), "/")
	(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL = &url.URL{Scheme: "https", Host: shard, Path: "/" + path, RawQuery: r.URL.RawQuery}
		},
		Transport:     p.transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}).ServeHTTP(w, r)
}

// locate finds a workspace by its path or its logical cluster. No path is used twice in a sandbox.
func (p *frontProxy) locate(ctx context.Context, shards []string, workspace string) (home, bool) {
	p.mu.Lock()
	h, found := p.homes[workspace]
	p.mu.Unlock()
	if found {
		return h, true
	}
	h.logicalCluster = workspace
	if split := strings.LastIndex(workspace, ":"); split >= 0 {
		parent, found := p.locate(ctx, shards, workspace[:split])
		if !found {
			return home{}, false
		}
		child, _ := p.get(ctx, parent, "tenancy.kcp.io/v1alpha1/workspaces/"+workspace[split+1:])
		if h.logicalCluster = child.Spec.Cluster; h.logicalCluster == "" {
			return home{}, false
		}
	}
	for _, h.shard = range shards {
		if _, found := p.get(ctx, h, "core.kcp.io/v1alpha1/logicalclusters/cluster"); found {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.homes[workspace] = h
			return h, true
		}
	}
	return home{}, false
}

// located is what the proxy reads of an object.
type located struct{ Spec struct{ Cluster string } }

func (p *frontProxy) get(ctx context.Context, h home, path string) (object located, found bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.shard+"/clusters/"+h.logicalCluster+"/apis/"+path, http.NoBody)
	if err != nil {
		return object, false
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return object, false
	}
	defer func() { _ = response.Body.Close() }()
	found = response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(&object) == nil
	return object, found
}
