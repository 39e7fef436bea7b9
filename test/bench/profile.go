package main

import (
	"context"
	"fmt"
	"os"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

// profileSeconds takes in a few of kcp's garbage collections.
const profileSeconds = 45

// profileKCP saves a CPU profile that starts once the main fleet's first sync is under way.
func (b *bench) profileKCP(ctx context.Context) error {
	err := b.main.tenants[0].await(ctx, func(status *scheduling.PlacementStatus) bool { return status.Counts != nil && status.Counts.Total > 1 })
	if err != nil {
		return err
	}
	// Only the shard's own administrator may ask. kcp writes its kubeconfig with an address that it does not listen on.
	profile, err := b.kcp.Admin.Kubectl(ctx, "get", "--kubeconfig", b.group.Path("kcp", "admin.kubeconfig"), "--context", "system:admin",
		"--server", b.kcp.URL, "--raw", fmt.Sprint("/debug/pprof/profile?seconds=", profileSeconds))
	if err != nil {
		return fmt.Errorf("profiling kcp: %w", err)
	}
	return os.WriteFile(b.profilePath, []byte(profile), 0o600)
}
