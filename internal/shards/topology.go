// Package shards finds the kcp shards that serve the provider's exports, and
// follows them as they come and go.
package shards

import (
	"context"
	"errors"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
)

// Topology is the exports of one workspace, and the shards that serve them. It is never changed.
type Topology struct {
	// Exports holds the exports that have been read so far, by name.
	Exports map[string]kcp.Export
	// Names is sorted. It has each usable shard that any export lists: every shard
	// serves them all, and kcp fills their lists one by one.
	Names []string

	clients map[endpoint]*kcp.Client
}

type endpoint struct{ shard, export string }

// NewTopology returns the shards that the exports list, with a client on each for
// the exports named in served. The error names the shards that it has left out as unusable.
func NewTopology(client *kcp.Client, exports map[string]kcp.Export, served ...string) (Topology, error) {
	listedBy := map[string]kcp.Export{}
	for _, export := range exports {
		for _, url := range export.URLs {
			listedBy[kcp.ShardOf(url)] = export
		}
	}
	t := Topology{Exports: maps.Clone(exports), clients: map[endpoint]*kcp.Client{}}
	var errs []error
	t.Names = slices.DeleteFunc(slices.Sorted(maps.Keys(listedBy)), func(shard string) bool {
		for _, export := range served {
			c, err := client.VirtualWorkspace(kcp.ExportURL(shard, listedBy[shard].Cluster, export))
			if err != nil {
				errs = append(errs, err)
				return true
			}
			t.clients[endpoint{shard, export}] = c
		}
		return false
	})
	return t, errors.Join(errs...)
}

// Client returns the client of an export's virtual workspace on one of Names.
func (t Topology) Client(shard, export string) *kcp.Client { return t.clients[endpoint{shard, export}] }

// Scope returns the context that the mirrors of a shard run in.
func Scope(ctx context.Context, shard string) context.Context {
	return kcp.Everywhere(log.IntoContext(ctx, log.FromContext(ctx).WithValues("shard", shard)))
}
