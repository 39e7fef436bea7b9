// Command landfall runs the hub and the syncers, and sets them up.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/cli/operator"
	"github.com/landfall-project/landfall/internal/cli/serve"
	"github.com/landfall-project/landfall/internal/version"
)

func main() {
	root := &cobra.Command{
		Use:          "landfall",
		Short:        "Run kcp workspaces' workloads on physical clusters, and report every failure",
		Version:      version.String(),
		SilenceUsage: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(operator.Commands()...)
	root.AddCommand(serve.HubCommand(), serve.SyncerCommand())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
