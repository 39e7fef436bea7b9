package openapi

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Catalog is a server's resources in kubectl's order: group by group, and
// within a group the preferred version first.
type Catalog []Resource

// NewCatalog reads the result of discovery.
func NewCatalog(groups []*metav1.APIGroup, lists []*metav1.APIResourceList) Catalog {
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	var catalog Catalog
	for _, group := range groups {
		others := slices.DeleteFunc(slices.Clone(group.Versions), func(version metav1.GroupVersionForDiscovery) bool {
			return version == group.PreferredVersion
		})
		for _, version := range slices.Insert(others, 0, group.PreferredVersion) {
			listed := byVersion[version.GroupVersion]
			has := func(name string) bool {
				return slices.ContainsFunc(listed, func(resource metav1.APIResource) bool { return resource.Name == name })
			}
			for _, resource := range listed {
				if strings.Contains(resource.Name, "/") {
					continue
				}
				resource.Group, resource.Version = group.Name, version.Version
				catalog = append(catalog, Resource{
					APIResource: resource,
					HasStatus:   has(resource.Name + "/status"),
					HasScale:    has(resource.Name + "/scale"),
				})
			}
		}
	}
	return catalog
}

// Find looks a resource up as kubectl does: by plural, singular, kind or short
// name, which a group, or a version and a group, may follow.
func (c Catalog) Find(name string) (Resource, bool) {
	base, qualifier, _ := strings.Cut(strings.ToLower(name), ".")
	qualifies := func(r Resource) bool {
		return qualifier == "" || qualifier == r.Group || qualifier == r.Version+"."+r.Group
	}
	if resource, found := c.first(func(r Resource) bool {
		return qualifies(r) && (base == r.Name || base == r.SingularName || base == strings.ToLower(r.Kind))
	}); found && base != "" {
		return resource, true
	}
	return c.first(func(r Resource) bool { return qualifies(r) && slices.Contains(r.ShortNames, base) })
}

// Get returns one version of a resource, or the preferred one if version is empty.
func (c Catalog) Get(resource schema.GroupResource, version string) (Resource, bool) {
	return c.first(func(r Resource) bool {
		return r.GroupResource() == resource && (version == "" || version == r.Version)
	})
}

func (c Catalog) first(matches func(Resource) bool) (Resource, bool) {
	if i := slices.IndexFunc(c, matches); i >= 0 {
		return c[i], true
	}
	return Resource{}, false
}
