package hub_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/controllers/hub"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

// object is an API object as JSON.
type object = map[string]any

// fakeKCP serves fixed lists and silent watches, and refuses each write once it has passed it to the test.
// The provider workspace, home, is on the shard "near", and there is one more shard, "far".
type fakeKCP struct {
	// lists holds objects by "shard/resource". Any other list is empty.
	lists map[string][]object
	// failures holds HTTP status codes by "shard/resource", or by "shard" for all of its resources.
	failures map[string]int

	writes chan statusWrite
}

type statusWrite struct {
	name string
	body []byte
}

// typedLists holds the API version and kind of the resources that the hub does not read as metadata.
var typedLists = map[string][2]string{
	"apiexports":         {"apis.kcp.io/v1alpha1", "APIExport"},
	"apibindings":        {"apis.kcp.io/v1alpha1", "APIBinding"},
	"serviceaccounts":    {"v1", "ServiceAccount"},
	"locations":          {"scheduling.kcp.io/v1alpha1", "Location"},
	"placements":         {"scheduling.kcp.io/v1alpha1", "Placement"},
	"synctargets":        {"workload.kcp.io/v1alpha1", "SyncTarget"},
	"syncrecords":        {"workload.kcp.io/v1alpha1", "SyncRecord"},
	"clustersyncrecords": {"workload.kcp.io/v1alpha1", "ClusterSyncRecord"},
}

func metadataOf(workspace, name string, finalizers ...string) object {
	return object{
		"name": name, "uid": name, "resourceVersion": "1", "generation": 1,
		"finalizers": finalizers, "annotations": object{"kcp.io/cluster": workspace},
	}
}

// runHub runs a hub against the fake until the test ends.
func (f *fakeKCP) runHub(t *testing.T) {
	t.Helper()
	f.writes = make(chan statusWrite)
	server := httptest.NewUnstartedServer(f)
	base := "http://" + server.Listener.Addr().String()
	for _, name := range []string{provider.PlacementExport, provider.WorkloadExport, provider.OperatorExport, provider.TargetName("east", "east")} {
		metadata := metadataOf("home", name)
		metadata["annotations"].(object)[provider.KindsAnnotation] = `[{"group":"apps","version":"v1","resource":"deployments","kind":"Deployment"}]`
		f.lists["near/apiexports"] = append(f.lists["near/apiexports"], object{
			"apiVersion": "apis.kcp.io/v1alpha1", "kind": "APIExport", "metadata": metadata,
			"spec": object{"permissionClaims": []object{{"resource": "namespaces", "all": true}}},
			"status": object{"identityHash": name, "virtualWorkspaces": []object{
				{"url": kcp.ExportURL(base+"/near", "home", name)}, {"url": kcp.ExportURL(base+"/far", "home", name)},
			}},
		})
	}
	server.Start()
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- hub.Run(ctx, &rest.Config{Host: base + "/near"}, hub.Options{GracePeriod: 500 * time.Millisecond})
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		server.Close()
	})
}

func (f *fakeKCP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	shard, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	last := path.Base(r.URL.Path)
	w.Header().Set("Content-Type", "application/json")
	switch failure := max(f.failures[shard], f.failures[shard+"/"+last]); {
	case failure != 0:
		http.Error(w, "failed", failure)
	case last == "status":
		body, _ := io.ReadAll(r.Body)
		select {
		case f.writes <- statusWrite{path.Base(path.Dir(r.URL.Path)), body}:
		case <-r.Context().Done():
		}
		http.Error(w, "read only", http.StatusMethodNotAllowed)
	case r.Method != http.MethodGet:
		http.Error(w, "read only", http.StatusMethodNotAllowed)
	case path.Base(path.Dir(r.URL.Path)) == "configmaps":
		http.NotFound(w, r)
	case r.URL.Query().Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		if err := json.NewEncoder(w).Encode(f.read(shard, r)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

// read answers a get or a list. Discovery takes an empty list for a kcp that has only v1alpha1.
func (f *fakeKCP) read(shard string, r *http.Request) object {
	parent, last := path.Base(path.Dir(r.URL.Path)), path.Base(r.URL.Path)
	nameOf := func(o object) any { return o["metadata"].(object)["name"] }
	for _, o := range f.lists[shard+"/"+parent] {
		if nameOf(o) == last {
			return o
		}
	}
	items := []object{}
	for _, o := range f.lists[shard+"/"+last] {
		if selector := r.URL.Query().Get("fieldSelector"); selector == "" || selector == fmt.Sprint("metadata.name=", nameOf(o)) {
			items = append(items, o)
		}
	}
	kind, typed := typedLists[last]
	if !typed {
		kind = [2]string{"meta.k8s.io/v1", "PartialObjectMetadata"}
	}
	return object{"apiVersion": kind[0], "kind": kind[1] + "List", "metadata": object{"resourceVersion": "1"}, "items": items}
}

// awaitStatus returns the first status, or patch of it, that the hub writes for an object and that wanted accepts.
func awaitStatus[S any](t *testing.T, f *fakeKCP, name string, wanted func(S) bool) S {
	t.Helper()
	timeout := time.After(30 * time.Second)
	for {
		select {
		case write := <-f.writes:
			var written struct{ Status S }
			if write.name != name {
				continue
			}
			if err := json.Unmarshal(write.body, &written); err != nil {
				t.Fatal(err)
			}
			if wanted(written.Status) {
				return written.Status
			}
		case <-timeout:
			t.Fatalf("the hub has not written the wanted status of %s", name)
		}
	}
}
