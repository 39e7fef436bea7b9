package syncer

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
)

func TestForeignSecrets(t *testing.T) {
	const text, hidden = "tried made-by-an-operator", "tried [redacted]"
	owner := copies.OwnerOf("provider", "east")
	ours := owner.Namespace(shop)
	for name, c := range map[string]struct {
		namespace string
		labels    map[string]string
		count     int
		unsynced  bool
		refusal   error
		want      string
		// gets counts the Secrets that are read for two texts.
		gets int
	}{
		"in the namespace":           {namespace: ours, count: 3, want: hidden, gets: 3},
		"with the label passed on":   {namespace: ours, labels: map[string]string{copies.OwnerLabel: string(owner)}, count: 1, want: hidden, gets: 1},
		"in another namespace":       {namespace: "kube-system", count: 1, want: text},
		"on a target without them":   {namespace: ours, count: 1, unsynced: true, want: text},
		"that cannot be read":        {namespace: ours, count: 1, refusal: apierrors.NewServiceUnavailable("busy"), want: redact.Withheld, gets: 1},
		"past the workspace's limit": {namespace: ours, count: 6, want: redact.Withheld, gets: 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := besideSecrets(t)
			inventory := s.caches.cluster
			inventory.namespaces = inventory.newCopies(provider.Kind{})
			list := &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: "1"}}
			for i := range c.count {
				listed := metav1.ObjectMeta{Namespace: c.namespace, Name: strconv.Itoa(i), Labels: c.labels}
				list.Items = append(list.Items, runtime.RawExtension{Object: &metav1.PartialObjectMetadata{ObjectMeta: listed}})
			}
			metadata, dynamic, gets := metadatafake.NewSimpleMetadataClient(runtime.NewScheme()), fake.NewSimpleDynamicClient(runtime.NewScheme()), 0
			metadata.PrependReactor("list", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) { return true, list, nil })
			dynamic.PrependReactor("get", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
				gets++
				return true, secretHolding("any", []byte("made-by-an-operator")), c.refusal
			})
			inventory.client.Metadata, inventory.client.Dynamic = metadata, dynamic
			kinds := s.settings.kinds
			if c.unsynced {
				kinds = []provider.Kind{deployments}
			}
			inventory.watchForeignSecrets(t.Context(), kinds)
			t.Cleanup(inventory.foreign.Stop)
			eventually(t, "the list", func() bool { return !s.blind() })
			if f := s.foreignCache(); f != nil {
				f.budget.limit = 4 * leastForeignBytes
			}

			first, second := s.redactor().Text(text), s.redactor().Text(text)
			if diff := cmp.Diff([]any{c.want, c.want, c.gets}, []any{first, second, gets}); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
