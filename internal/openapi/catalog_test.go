package openapi

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCatalogFindsResourcesAsKubectlDoes(t *testing.T) {
	core := metav1.GroupVersionForDiscovery{GroupVersion: "v1", Version: "v1"}
	old := metav1.GroupVersionForDiscovery{GroupVersion: "example.com/v1", Version: "v1"}
	preferred := metav1.GroupVersionForDiscovery{GroupVersion: "example.com/v2", Version: "v2"}
	service := metav1.APIResource{Name: "services", SingularName: "service", Kind: "Service", ShortNames: []string{"svc"}}
	catalog := NewCatalog([]*metav1.APIGroup{
		{Versions: []metav1.GroupVersionForDiscovery{core}, PreferredVersion: core},
		{Name: "example.com", Versions: []metav1.GroupVersionForDiscovery{old, preferred}, PreferredVersion: preferred},
	}, []*metav1.APIResourceList{
		{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{service, {Name: "relics", Kind: "Relic"}}},
		{GroupVersion: "example.com/v2", APIResources: []metav1.APIResource{service}},
		{GroupVersion: "v1", APIResources: []metav1.APIResource{service, {Name: "services/status", Kind: "Service"}}},
	})

	for name, want := range map[string]string{
		"services": "services v1", "Service": "services v1", "svc": "services v1",
		"svc.example.com":         "services.example.com v2",
		"services.v1.example.com": "services.example.com v1",
		"relic":                   "relics.example.com v1",
		"services.other.com":      "", "services/status": "", "": "",
	} {
		var got string
		if resource, found := catalog.Find(name); found {
			got = resource.GroupResource().String() + " " + resource.Version
		}
		if got != want {
			t.Errorf("Find(%q) = %q, want %q", name, got, want)
		}
	}
	if !catalog[0].HasStatus || catalog[0].HasScale || catalog[1].HasStatus {
		t.Errorf("only the core Service has a subresource, its status; got %+v", catalog)
	}
}
