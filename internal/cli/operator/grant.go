package operator

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/setup"
)

type grant struct {
	connection
	tenant             setup.Tenant
	locationWorkspaces []string
}

func newGrant() *cobra.Command {
	var g grant
	command := &cobra.Command{
		Use:   "grant NAME",
		Short: "Let a tenant use Landfall",
		Long: `Let a tenant bind Landfall's APIs, and write Placements and workloads wherever
its own workspaces' RBAC allows. No tenant can write status or records.

NAME names the grant. Running it again replaces the grant's members with those
given, and adds to its location workspaces. A ServiceAccount may write but not
bind, so a user binds its workspace first.`,
		Example: `  # Grant a team
  landfall grant shop --group shop-developers

  # Add its pipeline, and the Locations of another workspace
  landfall grant shop --group shop-developers --service-account root:shop/ci/deployer \
    --location-workspace root:premium`,
		Args: oneName,
	}
	flags := command.Flags()
	flags.StringArrayVar(&g.tenant.Users, "user", nil, "`name` of a user (repeatable)")
	flags.StringArrayVar(&g.tenant.Groups, "group", nil, "`name` of a group (repeatable)")
	flags.StringSliceVar(&g.tenant.ServiceAccounts, "service-account", nil, "a tenant's ServiceAccount, as `WORKSPACE/NAMESPACE/NAME` (repeatable)")
	flags.StringSliceVar(&g.locationWorkspaces, "location-workspace", nil, "`path` of a further workspace whose Locations the tenant may use (repeatable)")
	g.attach(command, defaultTimeout, g.run)
	return command
}

func (g *grant) run(ctx context.Context, args []string) error {
	locationWorkspaces, err := parsePaths("--location-workspace", g.locationWorkspaces)
	if err != nil {
		return err
	}
	workspace, err := g.openProvider(ctx)
	if err != nil {
		return err
	}
	if err := workspace.Grant(ctx, args[0], g.tenant, locationWorkspaces); err != nil {
		return err
	}
	g.progress(`The tenant %s may use the Landfall of %s, starting with "kubectl placement bind".`, args[0], workspace.Path)
	return nil
}
