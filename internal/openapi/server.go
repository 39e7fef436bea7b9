package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"path"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// Server reads what an API server publishes about its kinds.
type Server struct {
	Catalog Catalog
	// Incomplete says which groups are missing from Catalog because their own
	// servers are down. That is common, and matters only to those who need them.
	Incomplete error

	client    rest.Interface
	documents map[string]*Document
}

// Discover lists a server's resources.
func Discover(config *rest.Config) (*Server, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", config.Host, err)
	}
	groups, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return nil, fmt.Errorf("listing the resources of %s: %w", config.Host, err)
	}
	return &Server{
		Catalog:    NewCatalog(groups, lists),
		Incomplete: err,
		client:     client.RESTClient(),
		documents:  map[string]*Document{},
	}, nil
}

// Define returns the Definition of a resource of the Catalog.
func (s *Server) Define(ctx context.Context, resource Resource) (*Definition, error) {
	document, err := s.document(ctx, resource)
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", resource.GroupResource(), err)
	}
	custom, err := s.customDefinition(ctx, resource)
	if err != nil {
		return nil, fmt.Errorf("looking for a CustomResourceDefinition of %s: %w", resource.GroupResource(), err)
	}
	return document.Define(resource, custom)
}

func (s *Server) document(ctx context.Context, resource Resource) (*Document, error) {
	location := path.Join("/openapi/v3/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		location = path.Join("/openapi/v3/api", resource.Version)
	}
	if document := s.documents[location]; document != nil {
		return document, nil
	}
	body, err := s.get(ctx, location)
	if err != nil {
		return nil, err
	}
	s.documents[location], err = Parse(body)
	return s.documents[location], err
}

// customDefinition returns nil for a resource that is built in or aggregated.
func (s *Server) customDefinition(ctx context.Context, resource Resource) (custom *apiextensionsv1.CustomResourceDefinition, err error) {
	body, err := s.get(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+resource.GroupResource().String())
	if err == nil {
		err = json.Unmarshal(body, &custom)
	} else if apierrors.IsNotFound(err) {
		err = nil
	}
	return custom, err
}

func (s *Server) get(ctx context.Context, location string) ([]byte, error) {
	result := s.client.Get().AbsPath(location).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	body, _ := result.Raw()
	return body, result.Error()
}
