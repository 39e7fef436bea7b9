package syncer

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/evidence"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
)

var (
	shop        = copies.Origin{Workspace: "tenant", Namespace: "shop"}
	deployments = provider.Kind{Group: "apps", Version: "v1", Resource: "deployments", Kind: "Deployment"}
)

// idleCaches are of a syncer that has read its settings and nothing else.
func idleCaches(client *fake.FakeDynamicClient) *caches {
	clusterClient := &cluster.Client{Owner: copies.OwnerOf("provider", "east"), Dynamic: client, Metadata: metadatafake.NewSimpleMetadataClient(runtime.NewScheme())}
	clusterClient.Core = corev1client.New(nil)
	c := newCaches(&kcp.Client{}, clusterClient, &workload.SyncTarget{}, Options{}, newQueue(1))
	c.settings.Store(&settings{kinds: []provider.Kind{deployments}})
	return c
}

func TestFailedReadOfASourceIsAnError(t *testing.T) {
	refusal := apierrors.NewServiceUnavailable("kcp is busy")
	for _, test := range []struct{ answer, want error }{
		{answer: refusal, want: refusal},
		{answer: apierrors.NewNotFound(schema.GroupResource{}, "web")},
	} {
		client := fake.NewSimpleDynamicClient(runtime.NewScheme())
		client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, test.answer })
		r := &objectReconciler{caches: idleCaches(client)}
		s := r.caches.subject(objectKey(shop, copies.DeploymentKind, "web"))
		s.home = &workspace{Workspace: evidence.Workspace{Client: &kcp.Client{Dynamic: client}}}
		kind := deployments
		kind.Revised = true

		_, err := r.act(t.Context(), s, decide.ObjectInput{Kind: kind}, decide.Decision{Action: decide.Apply, Source: &decide.Source{}})
		if !errors.Is(err, test.want) {
			t.Errorf("kcp answers %q: got %v, want %v", test.answer, err, test.want)
		}
	}
}

func TestHiddenWorkspaceMayBePlacedAgainUnlessItHasDeparted(t *testing.T) {
	r := &objectReconciler{caches: idleCaches(fake.NewSimpleDynamicClient(runtime.NewScheme()))}
	s := r.caches.subject(objectKey(shop, copies.DeploymentKind, "web"))
	r.caches.namespaces.set(namespaceKey(shop), namespaceState{NamespaceState: decide.NamespaceState{Phase: decide.Unplaced}}, true)
	placedAgain := func() bool { return observeObject(s, s.source(s.kind, s.name), s.namespaceState()).PlacedAgain }
	if !placedAgain() {
		t.Error("a copy could be deleted, though its record cannot be made to say so")
	}
	departure := provider.Departure{Workspace: shop.Workspace}.ConfigMap(r.caches.export)
	departure.ResourceVersion = "1"
	r.caches.departures.Observe(departure)
	if placedAgain() {
		t.Error("the copy of a workspace that has departed is kept")
	}
}
