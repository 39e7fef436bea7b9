package kcp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kcp-dev/kcp/sdk/apis/core"
	corev1alpha1 "github.com/kcp-dev/kcp/sdk/apis/core/v1alpha1"
	tenancyv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/tenancy/v1alpha1"
	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WorkspaceInfo is what a workspace says about itself.
type WorkspaceInfo struct {
	Cluster logicalcluster.Name
	Path    logicalcluster.Path
	Ready   bool
}

// Describe reads the Client's own workspace. kcp answers for a missing one with 403.
func (c *Client) Describe(ctx context.Context) (WorkspaceInfo, error) {
	resource := c.Dynamic.Resource(corev1alpha1.SchemeGroupVersion.WithResource("logicalclusters"))
	object, err := resource.Get(ctx, corev1alpha1.LogicalClusterName, metav1.GetOptions{})
	if err != nil {
		return WorkspaceInfo{}, fmt.Errorf("reading the workspace at %s: %w", c.config.Host, err)
	}
	return WorkspaceInfo{
		Cluster: logicalcluster.From(object),
		Path:    pathOf(object),
		Ready:   decode[corev1alpha1.LogicalCluster](object).Status.Phase == corev1alpha1.LogicalClusterPhaseReady,
	}, nil
}

// ReadPath reads the path of the workspace that ctx names, through a claim on logical clusters.
func (c *Client) ReadPath(ctx context.Context) (logicalcluster.Path, error) {
	resource := c.Metadata.Resource(corev1alpha1.SchemeGroupVersion.WithResource("logicalclusters"))
	object, err := resource.Get(ctx, corev1alpha1.LogicalClusterName, metav1.GetOptions{})
	if err != nil {
		return logicalcluster.Path{}, fmt.Errorf("reading a workspace's path: %w", err)
	}
	return pathOf(object), nil
}

// pathOf returns the path of an object's workspace, or else its logical cluster.
func pathOf(object metav1.Object) logicalcluster.Path {
	return cmp.Or(logicalcluster.NewPath(object.GetAnnotations()[core.LogicalClusterPathAnnotationKey]), logicalcluster.From(object).Path())
}

// CreateWorkspace creates a child of the Client's workspace, of the default type.
func (c *Client) CreateWorkspace(ctx context.Context, name string) error {
	version := tenancyv1alpha1.SchemeGroupVersion
	// The SDK's type would send an empty spec.type, which some releases refuse.
	workspace := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := create(ctx, c.Dynamic.Resource(version.WithResource("workspaces")), version.WithKind("Workspace"), workspace); err != nil {
		return fmt.Errorf("creating the workspace %s: %w", name, err)
	}
	return nil
}

// ExportURLs reads the URLs of an export's virtual workspaces once. From v1alpha2
// on, a shard is listed only while it has a binding.
func (c *Client) ExportURLs(ctx context.Context, export *Export) ([]string, error) {
	if !c.Features.V1alpha2 {
		if len(export.URLs) == 0 {
			return nil, fmt.Errorf("the APIExport %s has no virtual workspace yet", export.Name)
		}
		return export.URLs, nil
	}
	object, err := c.EndpointSlices().Get(ctx, export.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the APIExportEndpointSlice %s: %w", export.Name, err)
	}
	return EndpointsFrom(object).URLs, nil
}
