package kcp

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestNotesKeepASealAndMakeNone(t *testing.T) {
	for reason, test := range map[string]struct {
		// sealedAt is the generation of the seal. The binding has 4, and kcp adds raise for an annotation.
		sealedAt, raise int64
		want            bool
	}{
		"kcp raises the generation": {4, 1, true},
		"kcp leaves it":             {4, 0, true},
		"a tenant has edited it":    {3, 1, false},
	} {
		stored := &unstructured.Unstructured{}
		stored.SetName("target")
		stored.SetGeneration(4)
		stored.SetAnnotations(seal(test.sealedAt, nil))
		server := fake.NewSimpleDynamicClient(runtime.NewScheme())
		server.PrependReactor("patch", "apibindings", func(action clienttesting.Action) (bool, runtime.Object, error) {
			patch, changed := action.(clienttesting.PatchActionImpl), stored.DeepCopy()
			change := bindingChange{}
			change.Metadata.Annotations = changed.GetAnnotations()
			err := json.Unmarshal(patch.Patch, &change)
			changed.SetAnnotations(change.Metadata.Annotations)
			if changed.SetGeneration(stored.GetGeneration() + test.raise); len(patch.PatchOptions.DryRun) == 0 {
				stored = changed
			}
			return true, changed, err
		})
		c, notes := &Client{Dynamic: server, Features: Features{V1alpha2: true}}, Notes{Placements: "digest"}
		if err := c.SetNotes(t.Context(), BindingFrom(stored), notes); err != nil {
			t.Fatal(err)
		}
		if got := BindingFrom(stored); got.Sealed != test.want || !got.HasNotes(notes) {
			t.Errorf("%s: Sealed is %t, with %v", reason, got.Sealed, stored.GetAnnotations())
		}
		if stored.SetGeneration(stored.GetGeneration() + 1); BindingFrom(stored).Sealed {
			t.Errorf("%s: the seal outlives the next edit", reason)
		}
	}
}
