package syncer

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/records"
)

// No watch runs here, as none tells of a write that its mirror has already observed.
func TestOwnWriteOfARecordWakesWhatWaitsForIt(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := workload.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	claim, namespace := objectKey(shop, copies.ClaimKind, "data"), namespaceKey(shop)
	for written, want := range map[key]key{claim: namespace, namespace: claim} {
		c := idleCaches(dynamicfake.NewSimpleDynamicClient(scheme))
		home := &kcp.Client{WithWatch: fake.NewClientBuilder().WithScheme(scheme).Build(),
			Dynamic: c.cluster.client.Dynamic, Metadata: c.cluster.client.Metadata}
		s := c.subject(written)
		s.home = &workspace{Workspace: evidence.Workspace{Client: home}, shard: newShard("", home, c.target.UID, c.queue, &c.paths)}
		before := &records.Record{Status: workload.RecordStatus{VolumeClaims: []workload.VolumeClaim{{Name: claim.name}}}}
		if _, err := (&recordWriter{events: newEventSender()}).write(t.Context(), s, decide.Decision{Stored: before, State: workload.StateSynced}); err != nil {
			t.Fatal(err)
		}
		var woken []string
		for c.queue.keys.Len() > 0 {
			k, _ := c.queue.keys.Get()
			woken = append(woken, k.String())
			c.queue.keys.Done(k)
		}
		if diff := cmp.Diff([]string{want.String()}, woken); diff != "" {
			t.Errorf("a write for %s (-want +got):\n%s", written, diff)
		}
	}
}
