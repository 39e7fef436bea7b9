package shards_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const shardName = "second"

// addShard starts a shard, on which new workspaces then go.
func addShard(t *testing.T) *sandbox.Shard {
	t.Helper()
	root, err := kcp.Connect(t.Context(), h.Box.KCP.Admin.Config)
	h.Check(t, err)
	var flags []string
	if !root.Features.V1alpha2 {
		// Older kcp looks for a token's service account on the shard that is called.
		flags = append(flags, "--service-account-lookup=false")
	}
	shard, err := h.Box.KCP.AddShard(t.Context(), shardName, flags...)
	h.Check(t, err)
	h.Box.KCP.Shard = shardName
	return shard
}

// removeShard does what the operator's page says for a shard that is gone for good.
func removeShard(t *testing.T, shard *sandbox.Shard) {
	t.Helper()
	h.As(t, h.Box.KCP.Admin).Delete(h.Named("core.kcp.io/v1alpha1", "Shard", shardName).In(""))

	operator := h.Shared(t)
	h.Check(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		list := &unstructured.UnstructuredList{}
		list.SetAPIVersion("apis.kcp.io/v1alpha1")
		list.SetKind("APIExportEndpointSliceList")
		h.Check(t, operator.Client.List(t.Context(), list))
		for _, slice := range list.Items {
			before := slice.DeepCopy()
			endpoints, _, _ := unstructured.NestedSlice(slice.Object, "status", "endpoints")
			endpoints = slices.DeleteFunc(endpoints, func(endpoint any) bool { return strings.Contains(fmt.Sprint(endpoint), shard.URL+"/") })
			h.Check(t, unstructured.SetNestedSlice(slice.Object, endpoints, "status", "endpoints"))
			if err := operator.Client.Status().Patch(t.Context(), &slice, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
				return err
			}
		}
		return nil
	}))
}

// calls holds when each user agent last called a virtual workspace.
type calls struct {
	mu   sync.Mutex
	last map[string]time.Time
}

// standIn takes a stopped shard's address and refuses everything, to see who still calls.
func standIn(t *testing.T, shard *sandbox.Shard) *calls {
	t.Helper()
	c := &calls{last: map[string]time.Time{}}
	listener, err := tls.Listen("tcp", strings.TrimPrefix(shard.URL, "https://"), servingConfig(t, shard))
	h.Check(t, err)
	server := &http.Server{ReadHeaderTimeout: h.Patience, ErrorLog: log.New(io.Discard, "", 0)}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/services/apiexport/") {
			agent, _, _ := strings.Cut(r.UserAgent(), "/")
			c.mu.Lock()
			defer c.mu.Unlock()
			c.last[agent] = time.Now()
		}
		http.Error(w, "gone", http.StatusServiceUnavailable)
	})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return c
}

func servingConfig(t *testing.T, shard *sandbox.Shard) *tls.Config {
	t.Helper()
	pair, err := tls.LoadX509KeyPair(shard.CertFile, shard.KeyFile)
	h.Check(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
}

func (c *calls) awaitEach(t *testing.T, agents ...string) {
	t.Helper()
	h.Eventually(t, "calls to the shard", func(context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if slices.ContainsFunc(agents, func(agent string) bool { return c.last[agent].IsZero() }) {
			return fmt.Errorf("want each of %v among %v", agents, c.last)
		}
		return nil
	})
}

// awaitSilence waits for twice the longest pause of a cache that retries.
func (c *calls) awaitSilence(t *testing.T) {
	t.Helper()
	h.Eventually(t, "calls to the shard to stop", func(context.Context) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		for agent, last := range c.last {
			if time.Since(last) < 5*time.Second {
				return fmt.Errorf("%s still calls", agent)
			}
		}
		return nil
	})
}
