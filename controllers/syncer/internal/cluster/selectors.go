package cluster

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
)

// translateSelectors readies desired, which is of that generation of its source.
func (o Object) translateSelectors(ctx context.Context, copied *decide.Copy, generation int64, desired *unstructured.Unstructured) error {
	// A Job's template cannot change, and so keeps the translation that it was made with.
	if o.kind.GroupKind() == copies.JobKind && copied != nil && copied.Stamp.Generation == generation {
		if live, err := o.resource.Get(ctx, o.name, metav1.GetOptions{}); err == nil && live.GetUID() == copied.UID {
			path := []string{"spec", "template", "spec", "affinity"}
			if affinity, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found {
				return unstructured.SetNestedField(desired.Object, affinity, path...)
			}
		}
	}
	return o.client.Owner.TranslateSelectors(desired, o.place, func(selector *metav1.LabelSelector) (names []string, _ error) {
		list, err := o.client.Metadata.Resource(NamespaceKind.GroupVersionResource()).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)})
		if err != nil {
			return nil, fmt.Errorf("finding the namespaces that an affinity selects: %w", err)
		}
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		slices.Sort(names)
		return names, nil
	})
}
