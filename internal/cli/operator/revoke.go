package operator

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/retire"
)

type revoke struct {
	connection
	tenantWorkspaces []string
}

func newRevoke() *cobra.Command {
	var r revoke
	command := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Take a tenant's grant away",
		Long: `Remove the grant NAME, wherever it was made. The tenant can still read its
Placements and workloads, but no longer change them.

What it has placed keeps running, and follows its ConfigMaps and Secrets, until
its Placements are deleted: --tenant-workspace does that. Volumes stay until
"landfall prune --volumes".`,
		Example: `  # Stop a tenant from making changes
  landfall revoke shop

  # Also remove its copies from every cluster
  landfall revoke shop --tenant-workspace root:shop`,
		Args: oneName,
	}
	command.Flags().StringSliceVar(&r.tenantWorkspaces, "tenant-workspace", nil,
		"`path`, or logical cluster, of a workspace whose Placements to delete (repeatable)")
	r.attach(command, defaultTimeout, r.run)
	return command
}

func (r *revoke) run(ctx context.Context, args []string) error {
	paths, err := parsePaths("--tenant-workspace", r.tenantWorkspaces)
	if err != nil {
		return err
	}
	workspace, err := r.openProvider(ctx)
	if err != nil {
		return err
	}
	tenants, err := retire.FindTenants(ctx, workspace, paths)
	if err != nil {
		return err
	}
	if err := workspace.Revoke(ctx, args[0]); err != nil {
		return err
	}
	r.progress("The grant %s is revoked.", args[0])
	return retire.DeletePlacements(ctx, workspace, tenants)
}
