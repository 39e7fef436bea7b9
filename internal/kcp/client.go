// Package kcp is Landfall's plumbing to kcp: clients for workspaces and virtual
// workspaces, and exports and bindings in whichever version the server prefers.
// It is the only package that uses kcp's SDK.
package kcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	requests "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

// Client reaches one workspace, or one shard of a virtual workspace.
type Client struct {
	// WithWatch reads and writes Landfall's kinds, and the core, RBAC and admission kinds that it uses.
	client.WithWatch
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Features Features

	config    *rest.Config
	discovery rest.Interface
}

// Connect returns a Client for the workspace that config points at.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c, err := newClient(config, Features{}, nil)
	if err == nil {
		c.Features, err = c.DiscoverFeatures(ctx)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Config returns a copy of the configuration that the Client was made from.
func (c *Client) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Workspace returns a Client for another workspace, with the same credentials.
func (c *Client) Workspace(path logicalcluster.Path) (*Client, error) {
	return newClient(ConfigFor(c.config, path), c.Features, nil)
}

// VirtualWorkspace returns a Client for one of an export's URLs. Each request
// names its workspace in its context: see In and Everywhere.
func (c *Client) VirtualWorkspace(url string) (*Client, error) {
	config := c.Config()
	config.Host = url
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the virtual workspace URL %q: %w", url, err)
	}
	return newClient(config, c.Features, func(next http.RoundTripper) http.RoundTripper {
		return &clusterRouter{prefix: strings.TrimSuffix(base.Path, "/"), next: next}
	})
}

// ConfigFor returns a copy of config that points at another workspace.
func ConfigFor(config *rest.Config, path logicalcluster.Path) *rest.Config {
	config = rest.CopyConfig(config)
	server, _, _ := strings.Cut(config.Host, "/clusters/")
	config.Host = strings.TrimSuffix(server, "/") + path.RequestPath()
	return config
}

func newClient(original *rest.Config, features Features, route func(http.RoundTripper) http.RoundTripper) (*Client, error) {
	config := rest.CopyConfig(original)
	config.QPS = -1                              // Workers bound the load, and the server has its own limits.
	config.ContentType = runtime.ContentTypeJSON // Virtual workspaces speak no protobuf.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	if route != nil {
		config.Wrap(route)
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", config.Host, err)
	}
	c := &Client{Features: features, config: original}
	var typedErr, dynamicErr, metadataErr error
	c.WithWatch, typedErr = client.NewWithWatch(config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: mapper})
	c.Dynamic, dynamicErr = dynamic.NewForConfigAndClient(config, httpClient)
	c.Metadata, metadataErr = metadata.NewForConfigAndClient(config, httpClient)
	discoverer, discoveryErr := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err := errors.Join(typedErr, dynamicErr, metadataErr, discoveryErr); err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", config.Host, err)
	}
	c.discovery = discoverer.RESTClient()
	return c, nil
}

// The typed kinds are fixed, so a Client needs no discovery to find them.
var scheme, mapper = func() (*runtime.Scheme, meta.RESTMapper) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(admissionv1.AddToScheme, coordinationv1.AddToScheme, corev1.AddToScheme, rbacv1.AddToScheme, scheduling.AddToScheme, workload.AddToScheme, requests.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))

	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range []string{"ConfigMap", "Event", "Secret", "ServiceAccount"} {
		mapper.Add(corev1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("Role"), meta.RESTScopeNamespace)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("RoleBinding"), meta.RESTScopeNamespace)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), meta.RESTScopeRoot)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), meta.RESTScopeRoot)
	for _, kind := range []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"} {
		mapper.Add(admissionv1.SchemeGroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	mapper.Add(scheduling.GroupVersion.WithKind("Placement"), meta.RESTScopeRoot)
	mapper.Add(scheduling.GroupVersion.WithKind("Location"), meta.RESTScopeRoot)
	mapper.Add(workload.GroupVersion.WithKind("SyncTarget"), meta.RESTScopeRoot)
	mapper.Add(workload.GroupVersion.WithKind("SyncRecord"), meta.RESTScopeNamespace)
	mapper.Add(workload.GroupVersion.WithKind("ClusterSyncRecord"), meta.RESTScopeRoot)
	for _, kind := range requests.Kinds() {
		mapper.Add(requests.GroupVersion.WithKind(kind.Name), meta.RESTScopeNamespace)
	}
	mapper.Add(requests.GroupVersion.WithKind(requests.LocationKind().Name), meta.RESTScopeRoot)
	return scheme, mapper
}()
