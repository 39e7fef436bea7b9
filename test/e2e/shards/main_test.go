// Package shards_test runs Landfall on a kcp of two shards.
package shards_test

import (
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// grace replaces the hub's default, so that the test can outlast it.
const grace = 20 * time.Second

func TestMain(m *testing.M) {
	h.Main(m, sandbox.Options{
		Sharded:     true,
		Clusters:    []string{sandbox.East},
		Cluster:     sandbox.ClusterOptions{Depth: sandbox.APIOnly},
		Resources:   []string{"configmaps", "services", "deployments.apps"},
		HubFlags:    []string{"--grace-period=" + grace.String()},
		SyncerFlags: []string{"--heartbeat-interval=1s"},
	})
}
