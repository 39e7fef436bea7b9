package shards

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/internal/kcp"
)

func TestTopologyHasEachUsableShardThatAnyExportLists(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"kind":"APIGroup","name":"apis.kcp.io","versions":[{"version":"v1alpha1"}]}`))
	}))
	defer server.Close()
	client, err := kcp.Connect(t.Context(), &rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	a, b, unusable := server.URL+"/a", server.URL+"/b", "https://bad host"
	for reason, test := range map[string]struct {
		listed  map[string][]string
		want    []string
		wantErr bool
	}{
		"lists that differ":     {listed: map[string][]string{"one": {b, a}, "two": {a}, "three": nil}, want: []string{a, b}},
		"an export is not read": {listed: map[string][]string{"one": {a}}, want: []string{a}},
		"a URL does not parse":  {listed: map[string][]string{"one": {unusable, b}}, want: []string{b}, wantErr: true},
	} {
		exports := map[string]kcp.Export{}
		for name, shards := range test.listed {
			export := kcp.Export{Name: name, Cluster: "home"}
			for _, shard := range shards {
				export.URLs = append(export.URLs, kcp.ExportURL(shard, "home", name))
			}
			exports[name] = export
		}
		got, err := NewTopology(client, exports, "one", "two")
		if diff := cmp.Diff(test.want, got.Names); diff != "" || (err != nil) != test.wantErr {
			t.Errorf("%s: error %v, shards (-want +got):\n%s", reason, err, diff)
		}
		for _, shard := range got.Names {
			if diff := cmp.Diff(shard+"/services/apiexport/home/two", got.Client(shard, "two").Config().Host); diff != "" {
				t.Errorf("%s: the client's URL (-want +got):\n%s", reason, diff)
			}
		}
	}
}
