// Package shards_test runs Landfall on a kcp of two shards.
package shards_test

import (
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestMain(m *testing.M) {
	h.Main(m, sandbox.Options{
		Sharded:     true,
		Clusters:    []string{sandbox.East},
		Cluster:     sandbox.ClusterOptions{Depth: sandbox.APIOnly},
		SyncerFlags: []string{"--heartbeat-interval=1s"},
	})
}
