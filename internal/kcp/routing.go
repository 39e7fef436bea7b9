package kcp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/kcp-dev/logicalcluster/v3"
)

const exportsPath = "/services/apiexport/"

type clusterKey struct{}

// In aims a virtual workspace's requests at one workspace.
func In(ctx context.Context, workspace logicalcluster.Name) context.Context {
	return context.WithValue(ctx, clusterKey{}, workspace.Path())
}

// Everywhere aims a virtual workspace's lists and watches at every workspace of its shard.
func Everywhere(ctx context.Context) context.Context {
	return context.WithValue(ctx, clusterKey{}, logicalcluster.Wildcard)
}

// clusterRouter lets one client, and one connection, serve every workspace.
type clusterRouter struct {
	prefix string
	next   http.RoundTripper
}

func (r *clusterRouter) RoundTrip(request *http.Request) (*http.Response, error) {
	path, found := request.Context().Value(clusterKey{}).(logicalcluster.Path)
	if !found {
		return nil, errors.New("a request to a virtual workspace names no workspace")
	}
	routed, url := *request, *request.URL
	url.Path, url.RawPath = r.prefix+path.RequestPath()+strings.TrimPrefix(url.Path, r.prefix), ""
	routed.URL = &url
	return r.next.RoundTrip(&routed)
}

// WrappedRoundTripper lets client-go reach the transport below.
func (r *clusterRouter) WrappedRoundTripper() http.RoundTripper { return r.next }

// ShardOf returns what the virtual workspace URLs of one shard have in common.
func ShardOf(url string) string {
	shard, _, _ := strings.Cut(url, exportsPath)
	return shard
}

// ExportURL returns the URL of an export's virtual workspace on a shard, which serves every export.
func ExportURL(shard string, home logicalcluster.Name, export string) string {
	return shard + exportsPath + home.String() + "/" + export
}
