package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/landfall-project/landfall/controllers/hub"
	"github.com/landfall-project/landfall/internal/admission/endpoint"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// HubCommand returns "landfall hub".
func HubCommand() *cobra.Command {
	var (
		flags   common
		options hub.Options
		// admissionAddress is empty for no endpoint.
		admissionAddress string
	)
	command := &cobra.Command{
		Use:     "hub",
		Short:   "Schedule Placements and report on them",
		Example: "  landfall hub --kubeconfig hub.kubeconfig",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := errors.Join(
				atLeast("grace-period", options.GracePeriod, 2*time.Second),
				atLeast("unknown-after", options.UnknownAfter, time.Second),
				atLeast("failover-after", options.FailoverAfter, 0),
				atLeast("max-migrations", options.MaxMigrations, 1),
				atLeast("max-migrations-per-workspace", options.MaxMigrationsPerWorkspace, 0),
				atLeast("max-selector-bytes", options.MaxSelectorBytes, 1),
				atLeast("workers", options.Workers, 1),
			); err != nil {
				return err
			}
			d := flags.daemon(provider.HubName, "landfall install")
			d.Work = func(ctx context.Context, configs []*rest.Config, ready func()) error {
				options.OnReady = ready
				return hub.Run(ctx, configs[0], options)
			}
			if flags.leaderElect {
				d.LeaseNamespace = hubNamespace
			}
			ctx := flags.logging(command)
			if admissionAddress != "" {
				listener, err := net.Listen("tcp", admissionAddress)
				if err != nil {
					return fmt.Errorf("--admission-address: %w", err)
				}
				admission := &endpoint.Endpoint{}
				defer admission.Serve(ctx, listener)()
				d.Alongside = admission.Follow
			}
			return d.Run(ctx)
		},
	}
	f := command.Flags()
	flags.addTo(f, `"landfall install"`)
	f.StringVar(&admissionAddress, "admission-address", "", `address at which to serve the admission endpoint, such as :9443, once "landfall install --admission-url" has set it up`)
	f.DurationVar(&options.GracePeriod, "grace-period", 40*time.Second, "how long a target may be silent before its Placements are Unknown")
	f.DurationVar(&options.UnknownAfter, "unknown-after", 5*time.Minute, "how long a target may be silent before its records are Unknown")
	f.DurationVar(&options.FailoverAfter, "failover-after", 0, "how long a target may be silent before its Placements move to another; 0 means never")
	f.IntVar(&options.MaxMigrations, "max-migrations", 10, "how many Placements may move at once")
	f.IntVar(&options.MaxMigrationsPerWorkspace, "max-migrations-per-workspace", 0, "how many of those may be one workspace's (default: a third of --max-migrations, and at least 1)")
	f.IntVar(&options.MaxSelectorBytes, "max-selector-bytes", placement.DefaultMaxSelectorBytes, "size of the largest selector in a Placement")
	f.IntVar(&options.Workers, "workers", 16, "how many workspaces to handle at once")
	return command
}

// hubNamespace first checks the credentials, which an election would try for ever.
func hubNamespace(ctx context.Context, config *rest.Config) (string, error) {
	c, err := kcp.Connect(ctx, config)
	if err == nil {
		_, err = c.GetExport(ctx, provider.PlacementExport)
	}
	return provider.HubNamespace, err
}
