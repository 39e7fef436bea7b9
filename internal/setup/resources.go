package setup

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/openapi"
	"github.com/landfall-project/landfall/internal/provider"
)

// DefaultResources returns what a target syncs unless the operator says otherwise.
func DefaultResources() []string {
	return []string{
		"deployments.apps", "statefulsets.apps", "jobs.batch", "cronjobs.batch", "services",
		"ingresses.networking.k8s.io", "networkpolicies.networking.k8s.io",
		"horizontalpodautoscalers.autoscaling", "poddisruptionbudgets.policy",
		"persistentvolumeclaims", "serviceaccounts", "configmaps", "secrets",
	}
}

// syncVerbs are what a syncer does to its copies.
func syncVerbs() []string { return readAnd("create", "patch", "delete") }

// resolver decides which resources an operator's names mean, and whether they can be synced.
type resolver struct {
	cluster  openapi.Catalog
	kcp      openapi.Catalog
	imported []provider.Kind
}

// resolveAll keeps the order of names, and drops repeats.
func (r resolver) resolveAll(names []string) ([]schema.GroupResource, error) {
	var resources []schema.GroupResource
	for _, name := range names {
		resource, err := r.resolve(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(resources, resource) {
			resources = append(resources, resource)
		}
	}
	return resources, nil
}

func (r resolver) resolve(name string) (schema.GroupResource, error) {
	served, found := r.cluster.Find(name)
	if !found {
		if known, found := r.known().Find(name); found {
			return known.GroupResource(), nil
		}
		return schema.GroupResource{}, fmt.Errorf(`the cluster has no resource %q, and no other cluster has brought it: `+
			`install its CustomResourceDefinition, or pick --resources from "kubectl api-resources --namespaced"`, name)
	}
	resource := served.GroupResource()
	if objection := r.objection(served); objection != "" {
		return schema.GroupResource{}, fmt.Errorf("%s cannot be synced, since %s: drop it from --resources", resource, objection)
	}
	return resource, nil
}

func (r resolver) objection(served openapi.Resource) string {
	_, known := r.known().Get(served.GroupResource(), "")
	_, ownedByKCP := r.kcp.Get(served.GroupResource(), "")
	switch {
	case !served.Namespaced:
		return "it is cluster-scoped, and tenants share the cluster"
	case !known && (ownedByKCP || strings.HasSuffix(served.Group, ".kcp.io")):
		return "kcp serves it itself, and its objects there are about the workspace"
	}
	for _, verb := range syncVerbs() {
		if !slices.Contains(served.Verbs, verb) {
			return "the cluster cannot " + verb + " it"
		}
	}
	return ""
}

// known lists the kinds that tenants have already.
func (r resolver) known() openapi.Catalog {
	var catalog openapi.Catalog
	for _, kind := range slices.Concat(provider.NativeKinds(), r.imported) {
		catalog = append(catalog, openapi.Resource{
			APIResource: metav1.APIResource{Group: kind.Group, Version: kind.Version, Name: kind.Resource, Kind: kind.Kind},
		})
	}
	return catalog
}
