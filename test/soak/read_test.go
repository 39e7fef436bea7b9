package soak_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/landfall-project/landfall/test/internal/harness"
)

// objects holds sources or copies, by the names that they have in the workspace.
type objects map[h.Object]*unstructured.Unstructured

// list returns every namespace, and every object of the soak's kinds but those that servers make for themselves.
func list(ctx context.Context, c client.Client) (objects, error) {
	found := objects{}
	for _, kind := range append([]h.Object{h.Namespace(""), volume}, editable...) {
		items := &unstructured.UnstructuredList{}
		items.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := c.List(ctx, items); err != nil {
			return nil, err
		}
		for i, item := range items.Items {
			if item.GetName() != "kube-root-ca.crt" && item.GetName() != "kube-system" && item.GetNamespace() != "kube-system" &&
				item.Object["type"] != "kubernetes.io/service-account-token" {
				found[h.Object{GroupVersionKind: kind.GroupVersionKind, Namespace: item.GetNamespace(), Name: item.GetName()}] = &items.Items[i]
			}
		}
	}
	return found, nil
}

func (u *tenant) sources(ctx context.Context) (objects, error) { return list(ctx, u.Client) }

// copiesOn returns a cluster's copies by workspace. It goes by their namespaces,
// so it also finds a copy that has lost the syncer's marks.
func copiesOn(ctx context.Context, cluster *h.Cluster) (map[string]objects, error) {
	all, err := list(ctx, cluster.Client)
	if err != nil {
		return nil, err
	}
	copies := map[string]objects{}
	for object, stored := range all {
		namespace := object.Namespace
		if namespace == "" {
			namespace = object.Name
		}
		if !strings.HasPrefix(namespace, "kcp-") {
			continue
		}
		var origin struct{ Cluster, Namespace string }
		home := all[h.Namespace(namespace)]
		if home == nil || json.Unmarshal([]byte(home.GetAnnotations()["kcp.io/namespace-locator"]), &origin) != nil {
			return nil, fmt.Errorf("%s on %s has no known origin", object, cluster.Servers.Name)
		}
		if copies[origin.Cluster] == nil {
			copies[origin.Cluster] = objects{}
		}
		if object.Namespace == "" {
			copies[origin.Cluster][h.Namespace(origin.Namespace)] = stored
		} else {
			copies[origin.Cluster][object.In(origin.Namespace)] = stored
		}
	}
	return copies, nil
}
