package syncer

import (
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corefake "k8s.io/client-go/kubernetes/typed/core/v1/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	inShop := metav1.ObjectMeta{Namespace: owner.Namespace(shop), Name: "any"}
	named, global := &metav1.PartialObjectMetadata{ObjectMeta: inShop}, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: owner.Namespace(shop)}}
	quota := func(hard, used string) client.Object {
		pods := func(count string) corev1.ResourceList { return corev1.ResourceList{"pods": resource.MustParse(count)} }
		return &corev1.ResourceQuota{ObjectMeta: inShop, Status: corev1.ResourceQuotaStatus{Hard: pods(hard), Used: pods(used)}}
	}
	service := func(nodePort int32) client.Object {
		return &corev1.Service{ObjectMeta: inShop, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{NodePort: nodePort}}}}
	}
	for _, change := range []struct {
		resource      string
		before, after client.Object
		want          concerned
	}{
		{"validatingadmissionpolicies", global, nil, all(decide.Admission)},
		{"validatingadmissionpolicybindings", global, nil, all(decide.Admission)},
		{"validatingwebhookconfigurations", global, global, all(decide.Admission)},
		{"mutatingadmissionpolicies", nil, global, all(decide.Admission)},
		{"mutatingadmissionpolicybindings", nil, global, all(decide.Admission)},
		{"mutatingwebhookconfigurations", global, nil, all(decide.Admission)},
		{"clusterroles", global, global, all(decide.Rights)},
		{"clusterrolebindings", nil, global, all(decide.Rights)},
		{"services", service(30007), nil, all(decide.Addresses)},
		{"services", service(30007), service(30008), all(decide.Addresses)},
		{"namespaces", global, nil, all(decide.Names)},
		{"namespaces", global, global, shops(decide.Admission)},
		{"roles", named, named, shops(decide.Rights)},
		{"rolebindings", nil, named, shops(decide.Rights)},
		{"limitranges", named, named, shops(decide.Admission)},
		{"resourcequotas", quota("2", "2"), quota("3", "2"), shops(decide.QuotaLimits)},
		{"resourcequotas", quota("2", "2"), nil, shops(decide.QuotaLimits)},
		{"resourcequotas", quota("2", "2"), quota("2", "1"), shops(decide.QuotaUse)},
	} {
		t.Run(change.resource, func(t *testing.T) {
			c := besideSecrets(t).caches
			c.queue = c.cluster.queue
			c.cluster.namespaces, c.cluster.obstacles = c.cluster.newCopies(cluster.NamespaceKind), newObstacles(c.cluster)
			copied := owner.CopyNamespace(owner.Namespace(shop), copies.StampFor(shop, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{UID: "u"}}), nil, nil)
			copied.SetResourceVersion("1")
			c.cluster.namespaces.Observe(copied)

			events, watching := watch.NewFake(), make(chan struct{})
			metadata, core := metadatafake.NewSimpleMetadataClient(runtime.NewScheme()), &corefake.FakeCoreV1{Fake: &clienttesting.Fake{}}
			for _, fake := range []*clienttesting.Fake{&metadata.Fake, core.Fake} {
				fake.PrependReactor("list", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
					resource, items := action.GetResource().Resource, []runtime.Object(nil)
					var list runtime.Object = &metav1.List{}
					if typed, found := map[string]runtime.Object{"services": &corev1.ServiceList{}, "resourcequotas": &corev1.ResourceQuotaList{}}[resource]; found {
						list = typed
					}
					if list.(metav1.ListInterface).SetResourceVersion("1"); resource == change.resource && change.before != nil {
						items = append(items, atVersion(change.before, "1"))
					}
					return true, list, meta.SetList(list, items)
				})
				fake.PrependWatchReactor("*", func(action clienttesting.Action) (bool, watch.Interface, error) {
					if action.GetResource().Resource != change.resource {
						return true, watch.NewFake(), nil
					}
					close(watching)
					return true, events, nil
				})
			}
			c.cluster.client.Metadata, c.cluster.client.Core = metadata, core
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
			since := time.Now()
			if change.after == nil {
				events.Delete(atVersion(change.before, "2"))
			} else {
				events.Modify(atVersion(change.after, "2"))
			}
			got := concerned{Failures: (<-enqueued).workspace.String()}
			for obstacle := decide.Admission; obstacle <= decide.Names; obstacle++ {
				for origin, into := range map[copies.Origin]*[]decide.Obstacle{shop: &got.Shop, blog: &got.Blog} {
					if !c.changesFor(namespaceKey(origin))(obstacle).Before(since) {
						*into = append(*into, obstacle)
					}
				}
			}
			if diff := cmp.Diff(change.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func atVersion(object client.Object, version string) runtime.Object {
	copied := object.DeepCopyObject().(client.Object)
	copied.SetResourceVersion(version)
	return copied
}
