package kcp

import (
	"context"
	"fmt"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Export is what Landfall reads of an APIExport.
type Export struct {
	Name        string
	Cluster     logicalcluster.Name
	Path        logicalcluster.Path
	Annotations map[string]string
	// Identity is empty until kcp has made one.
	Identity string
	Claims   []Claim
	// URLs has the virtual workspace of each shard. From v1alpha2 on only
	// a shards.Follower fills it, and a shard is listed only while it has a binding.
	URLs []string
}

// Exports returns the client of the workspace's APIExports.
func (c *Client) Exports() dynamic.ResourceInterface {
	return c.Dynamic.Resource(c.Features.apis().WithResource("apiexports"))
}

// GetExport reads one APIExport.
func (c *Client) GetExport(ctx context.Context, name string) (*Export, error) {
	object, err := c.Exports().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the APIExport %s: %w", name, err)
	}
	return ExportFrom(object), nil
}

// ExportFrom reads an APIExport of either version from a dynamic client.
func ExportFrom(object client.Object) *Export {
	wire := decode[struct {
		Spec struct {
			PermissionClaims []wireClaim `json:"permissionClaims"`
		} `json:"spec"`
		Status struct {
			IdentityHash      string                           `json:"identityHash"`
			VirtualWorkspaces []apisv1alpha1.APIExportEndpoint `json:"virtualWorkspaces"`
		} `json:"status"`
	}](object)
	return &Export{
		Name:        object.GetName(),
		Cluster:     logicalcluster.From(object),
		Path:        pathOf(object),
		Annotations: object.GetAnnotations(),
		Identity:    wire.Status.IdentityHash,
		Claims:      claimsOf(wire.Spec.PermissionClaims),
		URLs:        urlsOf(wire.Status.VirtualWorkspaces),
	}
}

// EndpointSlices returns the client of the workspace's APIExportEndpointSlices.
func (c *Client) EndpointSlices() dynamic.ResourceInterface {
	return c.Dynamic.Resource(apisv1alpha1.SchemeGroupVersion.WithResource("apiexportendpointslices"))
}

// EndpointsFrom reads an APIExportEndpointSlice into an Export that has only URLs.
func EndpointsFrom(object client.Object) *Export {
	return &Export{URLs: urlsOf(decode[apisv1alpha1.APIExportEndpointSlice](object).Status.APIExportEndpoints)}
}

func urlsOf(endpoints []apisv1alpha1.APIExportEndpoint) (urls []string) {
	for _, endpoint := range endpoints {
		urls = append(urls, endpoint.URL)
	}
	return urls
}

// decode reads an object of a dynamic client. kcp has validated it against a
// schema that T agrees with; a field that did not decode would stay empty, which
// grants nothing.
func decode[T any](object client.Object) *T {
	into := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, into)
	return into
}
