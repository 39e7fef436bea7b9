package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

func serversCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "servers [TOOL]...",
		Short: "Get the servers and any further tools, building those that are missing",
		RunE: func(cmd *cobra.Command, args []string) error {
			return binaries.Prepare(cmd.Context(), append(binaries.Servers(), args...)...)
		},
	}
}

func toolCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tool NAME",
		Short: "Print the path of a pinned program, building it if it is missing",
		Long:  "Print the path of a pinned program, building it if it is missing.\n\nNAME is one of " + strings.Join(binaries.Names(), ", ") + ".",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := binaries.Path(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
			return err
		},
	}
}
