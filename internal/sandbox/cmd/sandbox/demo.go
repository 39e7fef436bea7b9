package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Break and repair objects as a tenant, in a sandbox of its own",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := os.MkdirTemp("", "landfall-demo-")
			if err != nil {
				return err
			}
			err = runDemo(cmd, dir)
			if err != nil && cmd.Context().Err() == nil {
				return fmt.Errorf("%w\nThe logs are kept in %s", err, dir)
			}
			_ = os.RemoveAll(dir)
			return err
		},
	}
}

func runDemo(cmd *cobra.Command, dir string) error {
	s, err := sandbox.Start(cmd.Context(), dir, sandbox.Options{Clusters: []string{sandbox.East}, Progress: cmd.ErrOrStderr()})
	if err != nil {
		return err
	}
	defer s.Stop()
	return s.Guard(cmd.Context(), func(ctx context.Context) error {
		return demo.Run(ctx, s.Tenant, s.Clusters[sandbox.East], cmd.OutOrStdout())
	})
}
