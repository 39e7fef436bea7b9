package cluster

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
)

func (o Object) translateSelectors(ctx context.Context, copied *decide.Copy, desired *unstructured.Unstructured) error {
	var cluster copies.Cluster
	if copied != nil && o.kind.GroupKind() != copies.NetworkPolicyKind {
		live, err := o.resource.Get(ctx, o.name, metav1.GetOptions{})
		if err != nil && !kcp.IsMissing(err, o.name) { // The apply finds out if it has gone.
			return err
		}
		cluster.Live = live
	}
	cluster.Namespaces = func(selector *metav1.LabelSelector) (names []string, _ error) {
		list, err := o.client.Metadata.Resource(NamespaceKind.GroupVersionResource()).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)})
		if err != nil {
			return nil, fmt.Errorf("finding the namespaces that an affinity selects: %w", err)
		}
		for _, namespace := range list.Items {
			names = append(names, namespace.Name)
		}
		slices.Sort(names)
		return names, nil
	}
	return o.client.Owner.TranslateSelectors(desired, o.place, cluster)
}
