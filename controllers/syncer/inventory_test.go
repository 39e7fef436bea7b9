package syncer

import (
	"context"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestCopiesOutlastTheirWatch(t *testing.T) {
	for reason, test := range map[string]struct {
		answer error
		want   bool
	}{
		"the watch is refused":          {apierrors.NewServiceUnavailable("starting"), true},
		"the cluster has lost the kind": {apierrors.NewGenericServerResponse(404, "GET", schema.GroupResource{}, "", "", 0, false), false},
	} {
		owner := copies.OwnerOf("provider", "east")
		source := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apps/v1", "kind": "Deployment"}}
		source.SetName("web")
		copied, _ := owner.Copy(source, copies.Place{Origin: shop, Name: owner.Namespace(shop)})
		client := fake.NewSimpleDynamicClient(runtime.NewScheme(), copied)
		client.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			list := &unstructured.UnstructuredList{Items: []unstructured.Unstructured{*copied}}
			list.SetResourceVersion("1")
			return true, list, nil
		})
		client.PrependWatchReactor("*", func(clienttesting.Action) (bool, watch.Interface, error) { return true, nil, test.answer })
		c := idleCaches(client)
		c.cluster.copies.Set(t.Context(), []provider.Kind{deployments}, c.cluster.newCopies)

		cache, _ := c.cluster.copies.Get(deployments)
		if wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return cache.State().Err != nil, nil }) != nil {
			t.Fatal("timed out waiting for the watch to fail")
		}
		if got := c.cluster.hasCopies(owner.Namespace(shop)); got != test.want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}
