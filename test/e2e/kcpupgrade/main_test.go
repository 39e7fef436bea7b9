// Package kcpupgrade_test replaces the pinned kcp with KCP_BINARY, on the same folder
// and under load. With no KCP_BINARY, a proxy plays a shard that has been upgraded.
package kcpupgrade_test

import (
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

const (
	east  = sandbox.East
	grace = 10 * time.Second
	// relabelPatience lets a busy kcp set up every kind, and write every object twice.
	relabelPatience = 5 * h.Patience
)

var (
	workspaces = flag.Int("workspaces", 1, "how many workspaces are in use")
	objects    = flag.Int("objects", 10, "how many ConfigMaps and Secrets each has")
	newTenants = flag.Bool("new-tenants", true, "also bind new tenants on the new kcp, before and after landfall install")
	restart    = flag.Bool("restart", false, "kill the hub and the syncer with the old kcp, and start them with the new one")

	// newKCP is empty if there is none.
	newKCP = os.Getenv(binaries.KCPVariable)
)

func TestMain(m *testing.M) {
	if err := os.Unsetenv(binaries.KCPVariable); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	h.Main(m, sandbox.Options{
		Clusters:    []string{east},
		Cluster:     sandbox.ClusterOptions{Depth: sandbox.WithControllers},
		HubFlags:    []string{"--grace-period=" + grace.String()},
		SyncerFlags: []string{"--heartbeat-interval=1s"},
	})
}
