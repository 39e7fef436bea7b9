package outages_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// interceptAll is Intercept for virtual workspaces too: the kubeconfig's proxy-url leads every connection to the Proxy.
func interceptAll(t *testing.T, kubeconfig string) *h.Proxy {
	t.Helper()
	proxy := h.Intercept(t, kubeconfig)
	h.Check(t, sandbox.EditKubeconfig(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		server, err := url.Parse(cluster.Server)
		h.Check(t, err)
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

// amnesia makes virtual workspaces list nothing of some resources.
type amnesia struct {
	resources []string
	// total also denies that any one of their objects exists.
	total   bool
	relist  relist
	watched sync.Map // of resources
}

func (a *amnesia) fault(w http.ResponseWriter, r *http.Request) (answered bool) {
	if a.relist.fault(w, r) {
		return true
	}
	if r.Method != http.MethodGet || !strings.HasPrefix(r.URL.Path, "/services/") {
		return false
	}
	last, parent, query := path.Base(r.URL.Path), path.Base(path.Dir(r.URL.Path)), r.URL.Query()
	if a.total && slices.Contains(a.resources, parent) {
		status := apierrors.NewNotFound(schema.GroupResource{Resource: parent}, last).Status()
		status.APIVersion, status.Kind = "v1", "Status"
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNotFound)
		_ = json.NewEncoder(w).Encode(status) //nolint:errchkjson // The client may have gone.
		return true
	}
	if !slices.Contains(a.resources, last) || !a.total && !strings.Contains(r.URL.Path, "/clusters/*/") {
		return false
	}
	if query.Has("watch") {
		a.watched.Store(last, true)
	}
	query.Set("labelSelector", "matches=nothing")
	r.URL.RawQuery = query.Encode()
	return false
}

func (a *amnesia) believed(context.Context) error {
	for _, resource := range a.resources {
		if _, watched := a.watched.Load(resource); !watched {
			return fmt.Errorf("the syncer has not listed %s", resource)
		}
	}
	return nil
}

func TestLostOrEmptyKCPDeletesNothing(t *testing.T) {
	t.Parallel()
	operator := h.Shared(t)
	target := join(operator, east)
	kcp := interceptAll(t, target.Kubeconfig)
	target.Start()
	tenant := greenTenant(operator, target.Name)
	nothingIsDeleted := func(context.Context) error {
		if names := deletes(t, target.Target); len(names) > 0 {
			return fmt.Errorf("the syncer deleted %v", names)
		}
		return nil
	}

	kcp.Cut()
	awaitLog(t, target.Syncer.Process, "Cannot send a heartbeat")
	h.Consistently(t, "with no kcp", h.MaxBackoff, nothingIsDeleted)

	for _, a := range []*amnesia{
		{resources: []string{"configmaps"}},
		{resources: []string{"placements"}},
		{resources: []string{"namespaces"}},
		{resources: []string{"configmaps", "placements", "namespaces", "apibindings", "syncrecords", "clustersyncrecords"}, total: true},
	} {
		kcp.Cut()
		kcp.Inject(a.fault)
		h.Eventually(t, "empty answers", a.believed)
		h.Consistently(t, fmt.Sprintf("with no %v", a.resources), 2*h.MaxBackoff, nothingIsDeleted)
	}

	t.Log("A syncer that starts on empty answers deletes nothing either")
	target.Syncer.Kill()
	restart(t, target.Syncer.Process)
	h.Consistently(t, "after a start", h.MaxBackoff, nothingIsDeleted)

	t.Log("With kcp back, a real deletion is followed")
	kcp.Cut()
	kcp.Inject((&relist{}).fault)
	editAndAwait(tenant, target.Name)
	tenant.Delete(settings)
	tenant.AwaitNoRecord(target.Name, settings)
	tenant.AwaitPlacement(h.Ready, h.Counts(2, 0, 0))
	tenant.AwaitRest()
	if diff := cmp.Diff([]string{settings.Name}, deletes(t, target.Target)); diff != "" {
		t.Errorf("the syncer's deletes (-want +got):\n%s", diff)
	}
}

// relist refuses each watch until its list, as a kcp that has restarted does.
type relist struct{ listed sync.Map }

func (l *relist) fault(w http.ResponseWriter, r *http.Request) (answered bool) {
	if !r.URL.Query().Has("watch") {
		l.listed.Store(r.URL.Path, true)
	} else if _, listed := l.listed.Load(r.URL.Path); !listed {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	}
	return false
}
