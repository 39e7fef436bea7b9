package syncer

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/landfall-project/landfall/controllers/syncer/internal/cluster"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
)

func TestWhatAChangeOnTheClusterConcerns(t *testing.T) {
	type concerned struct {
		// Failures is the workspace whose failures are looked at, or empty for all.
		Failures   string
		Shop, Blog []decide.Obstacle
	}
	owner, blog := copies.OwnerOf("provider", "east"), copies.Origin{Workspace: shop.Workspace, Namespace: "blog"}
	all := func(obstacle ...decide.Obstacle) concerned { return concerned{"", obstacle, obstacle} }
	shops := func(obstacle ...decide.Obstacle) concerned { return concerned{shop.Workspace.String(), obstacle, nil} }
	for change, want := range map[string]concerned{
		"DELETED validatingadmissionpolicies":       all(decide.Admission),
		"DELETED validatingadmissionpolicybindings": all(decide.Admission),
		"MODIFIED validatingwebhookconfigurations":  all(decide.Admission),
		"ADDED mutatingadmissionpolicies":           all(decide.Admission),
		"ADDED mutatingadmissionpolicybindings":     all(decide.Admission),
		"DELETED mutatingwebhookconfigurations":     all(decide.Admission),
		"MODIFIED clusterroles":                     all(decide.Rights),
		"ADDED clusterrolebindings":                 all(decide.Rights),
		"DELETED services":                          all(decide.Addresses),
		"DELETED namespaces":                        all(decide.Names),
		"MODIFIED namespaces":                       shops(decide.Admission),
		"MODIFIED limitranges":                      shops(decide.Admission),
		"MODIFIED resourcequotas":                   shops(decide.Quotas),
	} {
		t.Run(change, func(t *testing.T) {
			event, resource, _ := strings.Cut(change, " ")
			c := besideSecrets(t).caches
			c.queue = c.cluster.queue
			c.cluster.namespaces, c.cluster.obstacles = c.cluster.newCopies(cluster.NamespaceKind), newObstacles(c.cluster)
			copied := owner.CopyNamespace(owner.Namespace(shop), copies.StampFor(shop, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: "u"}}), nil, nil)
			copied.SetResourceVersion("1")
			c.cluster.namespaces.Observe(copied)

			object := metav1.ObjectMeta{Name: owner.Namespace(shop), ResourceVersion: "1"}
			if resource == "services" || resource == "limitranges" || resource == "resourcequotas" {
				object.Namespace = owner.Namespace(shop)
			}
			events, metadata := watch.NewFake(), metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
			metadata.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
				list := &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
				if action.GetResource().Resource == resource && watch.EventType(event) != watch.Added {
					list.Items = []runtime.RawExtension{{Object: &metav1.PartialObjectMetadata{ObjectMeta: object}}}
				}
				return true, list, nil
			})
			watching := make(chan struct{})
			metadata.PrependWatchReactor(resource, func(clienttesting.Action) (bool, watch.Interface, error) {
				close(watching)
				return true, events, nil
			})
			c.cluster.client.Metadata = metadata
			enqueued := make(chan key, 2)
			c.queue.enqueueAfter = func(k key, _ time.Duration) { enqueued <- k }
			var running sync.WaitGroup
			running.Go(func() { c.cluster.obstacles.Run(t.Context()) })
			c.cluster.obstacles.watchAddresses(t.Context(), []provider.Kind{{Version: "v1", Resource: "services", Kind: "Service"}})
			t.Cleanup(func() { running.Wait(); c.cluster.obstacles.addresses.Stop() })

			<-watching
			for len(enqueued) > 0 {
				<-enqueued // The first list counts as a change.
			}
			since, changed := time.Now(), &metav1.PartialObjectMetadata{ObjectMeta: object}
			changed.ResourceVersion = "2"
			events.Action(watch.EventType(event), changed)
			got := concerned{Failures: (<-enqueued).workspace.String()}
			for obstacle := decide.Admission; obstacle <= decide.Names; obstacle++ {
				for origin, into := range map[copies.Origin]*[]decide.Obstacle{shop: &got.Shop, blog: &got.Blog} {
					if !c.changesFor(namespaceKey(origin))(obstacle).Before(since) {
						*into = append(*into, obstacle)
					}
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
