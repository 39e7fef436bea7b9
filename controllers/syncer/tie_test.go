package syncer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/provider"
)

// namedCluster gives its UID to every request, with no network. Without one it refuses.
type namedCluster struct{ uid types.UID }

func (c *namedCluster) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if c.uid == "" {
		w.WriteHeader(http.StatusForbidden)
	} else {
		_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Namespace","metadata":{"uid":%q}}`, c.uid)
	}
	return w.Result(), nil
}

func TestTie(t *testing.T) {
	type outcome struct {
		Sent, Stopped bool
		Recorded      types.UID
	}
	const list, write = http.MethodGet, http.MethodPatch
	for name, c := range map[string]struct {
		// before is the cluster at an earlier check, and rival one that is recorded just before this syncer's.
		recorded, before, now, rival types.UID
		kcpIsDown                    bool
		method                       string
		want                         outcome
	}{
		"its own cluster":              {recorded: "east", now: "east", method: write, want: outcome{Sent: true, Recorded: "east"}},
		"another cluster":              {recorded: "east", now: "west", method: write, want: outcome{Stopped: true, Recorded: "east"}},
		"first use":                    {now: "east", method: write, want: outcome{Sent: true, Recorded: "east"}},
		"first use, after a rival":     {now: "east", rival: "west", method: write, want: outcome{Stopped: true, Recorded: "west"}},
		"first use, after a replica":   {now: "east", rival: "east", method: write, want: outcome{Sent: true, Recorded: "east"}},
		"a write to an unknown server": {recorded: "east", method: write, want: outcome{Recorded: "east"}},
		"a list on an unknown server":  {recorded: "east", method: list, want: outcome{Sent: true, Recorded: "east"}},
		"a list on a replaced server":  {before: "east", now: "west", method: list, want: outcome{Stopped: true, Recorded: "east"}},
		"kcp is down":                  {before: "east", now: "east", kcpIsDown: true, method: list, want: outcome{Sent: true, Recorded: "east"}},
		"replaced while kcp is down":   {before: "east", now: "west", kcpIsDown: true, method: list, want: outcome{Recorded: "east"}},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			scheme := runtime.NewScheme()
			must(workload.AddToScheme(scheme))
			target := &workload.SyncTarget{ObjectMeta: metav1.ObjectMeta{Name: "t"}, Status: workload.SyncTargetStatus{ClusterUID: c.recorded}}
			store, down := fake.NewClientBuilder().WithScheme(scheme).WithObjects(target).WithStatusSubresource(target).Build(), false
			kcp := interceptor.NewClient(store, interceptor.Funcs{
				Get: func(ctx context.Context, _ client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
					if down {
						return errors.New("connection refused")
					}
					must(store.Get(ctx, key, into))
					if read := into.(*workload.SyncTarget); c.rival != "" && read.Status.ClusterUID == "" {
						return provider.RecordCluster(ctx, store, read.DeepCopy(), provider.Cluster{UID: c.rival})
					}
					return nil
				},
			})
			server := &namedCluster{c.before}
			finder, err := provider.NewClusterFinder(&rest.Config{Host: "http://127.0.0.1", Transport: server})
			must(err)
			var got outcome
			tie := &tie{kcp: kcp, target: target, finder: finder, stop: func(error) { got.Stopped = true }}
			if c.before != "" {
				must(tie.check(t.Context()))
			}

			server.uid, down = c.now, c.kcpIsDown
			if response, err := (tiedTransport{tie, server}).RoundTrip(httptest.NewRequestWithContext(t.Context(), c.method, "/api/v1/namespaces", nil)); err == nil {
				got.Sent = true
				must(response.Body.Close())
			}
			must(store.Get(t.Context(), client.ObjectKeyFromObject(target), target))
			got.Recorded = target.Status.ClusterUID
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
