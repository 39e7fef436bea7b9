package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

const defaultDir = ".sandbox"

const upMessage = `
The sandbox is ready. To work as its tenant:

  export KUBECONFIG=%q
  export PATH="%s:$PATH"
  kubectl get placements

%s also holds logs, pid files, and kubeconfigs for the operator, east and west.
Stop it with: %s
`

func upCommand() *cobra.Command {
	var dir string
	options := sandbox.Options{Mode: process.Detached, TenantTimeout: 100 * time.Second}
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start the sandbox in the background, and return when it is ready",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Progress = cmd.ErrOrStderr()
			s, err := sandbox.Start(cmd.Context(), dir, options)
			if err != nil {
				return withRemedy(err, dir)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), upMessage, s.Tenant.Kubeconfig, s.Path("bin"), dir, downHint(dir))
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", defaultDir, "the sandbox's directory")
	cmd.Flags().StringArrayVar(&options.HubFlags, "hub-flag", nil, "an extra argument for the hub (repeatable)")
	cmd.Flags().StringArrayVar(&options.SyncerFlags, "syncer-flag", nil, "an extra argument for the syncers (repeatable)")
	return cmd
}

func kcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "kcp DIR",
		Short: "Start a bare kcp in the background",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			group, err := process.NewGroup(args[0], process.Detached)
			if err != nil {
				return withRemedy(err, args[0])
			}
			kcp, err := sandbox.StartKCP(cmd.Context(), group)
			if err != nil {
				group.Stop()
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "kcp is ready at %s.\n\n  export KUBECONFIG=%q\n  export PATH=\"%s:$PATH\"\n\nUsers' tokens are in %s.\nStop it with: %s\n",
				kcp.URL, kcp.Admin.Kubeconfig, group.Path("bin"), group.Path("kcp", "tokens.csv"), downHint(args[0]))
			return err
		},
	}
}

func downCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Stop what up or kcp started, and keep its logs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			running, err := process.Running(dir)
			if err != nil {
				return err
			}
			// Stopping takes seconds, and an interrupt would leave the job half done.
			if err := process.StopAll(context.WithoutCancel(cmd.Context()), dir); err != nil {
				return err
			}
			message := "Stopped " + strings.Join(running, ", ")
			if len(running) == 0 {
				message = "Nothing is running in " + dir
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), message)
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", defaultDir, "the sandbox's directory")
	return cmd
}

func withRemedy(err error, dir string) error {
	if errors.Is(err, process.ErrInUse) {
		return fmt.Errorf("%w; stop it first with: %s", err, downHint(dir))
	}
	return err
}

func downHint(dir string) string {
	if dir == defaultDir {
		return "make down"
	}
	return fmt.Sprintf("sandbox down --dir %q", dir)
}
