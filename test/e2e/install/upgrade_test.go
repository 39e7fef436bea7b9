package install_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/test/internal/harness"
)

func (s *site) rerun(t *testing.T) {
	s.run(t, "cp operator.kubeconfig watched.kubeconfig")
	var reads atomic.Int32
	harness.Intercept(t, s.path("watched.kubeconfig")).Inject(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			reads.Add(1)
		} else {
			t.Errorf("it sent %s %s", r.Method, r.URL.Path)
		}
		return false
	})
	const install, join = "landfall install --workspace root:landfall", "landfall join east --cluster-kubeconfig east.kubeconfig --labels region=east --output values"
	for _, command := range []string{install, join} {
		if s.run(t, command+" --kubeconfig watched.kubeconfig >/dev/null"); reads.Swap(0) == 0 {
			t.Errorf("%s went around the proxy", command)
		}
	}
	// The credentials are the same too.
	s.run(t, install+" --kubeconfig kcp.kubeconfig --hub-kubeconfig again.kubeconfig && cmp hub.kubeconfig again.kubeconfig")
	s.run(t, join+" --kubeconfig operator.kubeconfig --syncer-kubeconfig again.kubeconfig | cmp east.yaml - && cmp east-syncer.kubeconfig again.kubeconfig")
}

func (s *site) upgrade(t *testing.T, newer string) {
	operator, shop := s.admin(t, providerPath), s.shop(t)
	widened := map[harness.Object]*harness.User{
		harness.Placement(sandbox.DefaultPlacement): shop.User,
		harness.SyncTarget(sandbox.East):            operator,
	}
	for object, user := range widened {
		if kept, err := keepsAddedField(t.Context(), user, object); kept || err != nil {
			t.Fatalf("%s should drop the new field before the upgrade: %v", object, err)
		}
	}
	shop.AwaitRest()
	before, copied := s.stored(t), s.copyOfWeb(t)

	s.run(t, fmt.Sprintf("%q install --kubeconfig operator.kubeconfig", newer))
	for object, user := range widened {
		harness.Eventually(t, "the new schema of "+object.String(), func(ctx context.Context) error {
			if kept, err := keepsAddedField(ctx, user, object); !kept {
				return fmt.Errorf("it drops the new field (%w)", err)
			}
			return nil
		})
	}
	if diff := cmp.Diff(before, s.stored(t)); diff != "" {
		t.Errorf("stored objects have changed (-before +after):\n%s", diff)
	}

	// The hub and the syncer that the page started are still at work.
	s.stillSyncs(t)
	if now := s.copyOfWeb(t); now.UID != copied.UID || now.Generation != copied.Generation {
		t.Errorf("the copy has changed: it was %s at generation %d, and is %s at %d", copied.UID, copied.Generation, now.UID, now.Generation)
	}
	shop.AwaitRest()
}

func keepsAddedField(ctx context.Context, user *harness.User, object harness.Object) (bool, error) {
	found, err := user.Find(ctx, object)
	if err != nil {
		return false, err
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{%q:"kept"}}`, addedField))
	if err := user.Client.Patch(ctx, found, patch, client.DryRunAll); err != nil {
		return false, err
	}
	return harness.Field("kept", "spec", addedField)(found) == nil, nil
}

// stored returns the spec of every object of Landfall's kinds and every Deployment, by name and UID.
func (s *site) stored(t *testing.T) map[string]string {
	t.Helper()
	const scheduling, workload = "scheduling.kcp.io/v1alpha1", "workload.kcp.io/v1alpha1"
	specs := map[string]string{}
	for _, kind := range []struct{ workspace, apiVersion, name string }{
		{providerPath, scheduling, "Location"},
		{providerPath, workload, "SyncTarget"},
		{shopPath, scheduling, "Placement"},
		{shopPath, workload, "SyncRecord"},
		{shopPath, workload, "ClusterSyncRecord"},
		{shopPath, "apps/v1", "Deployment"},
	} {
		user, list := s.admin(t, kind.workspace), &unstructured.UnstructuredList{}
		list.SetAPIVersion(kind.apiVersion)
		list.SetKind(kind.name + "List")
		harness.Eventually(t, "the list of "+kind.name, func(ctx context.Context) error { return user.Client.List(ctx, list) })
		if len(list.Items) == 0 {
			t.Fatalf("%s has no %s", kind.workspace, kind.name)
		}
		for _, object := range list.Items {
			specs[fmt.Sprint(kind.name, " ", object.GetName(), " ", object.GetUID())] = fmt.Sprint(object.Object["spec"])
		}
	}
	return specs
}
