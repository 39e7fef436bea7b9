package plugin

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

var outputs = []string{"json", "yaml"}

func addOutputFlag(cmd *cobra.Command, output *string) {
	cmd.Flags().StringVarP(output, "output", "o", "", "Output format: json or yaml")
	completeFlag(cmd, "output", cobra.FixedCompletions(outputs, cobra.ShellCompDirectiveNoFileComp))
}

func checkOutput(output string) error {
	if output != "" && !slices.Contains(outputs, output) {
		return fmt.Errorf("--output is json or yaml, not %q", output)
	}
	return nil
}
