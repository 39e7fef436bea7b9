package plugin

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/resource"
)

func addManifestFlags(cmd *cobra.Command, manifests *resource.FilenameOptions) {
	flags := cmd.Flags()
	flags.StringSliceVarP(&manifests.Filenames, "filename", "f", nil, "File, directory, URL or - with the manifests of the objects")
	flags.StringVarP(&manifests.Kustomize, "kustomize", "k", "", "Directory with a kustomization of the objects")
	flags.BoolVarP(&manifests.Recursive, "recursive", "R", false, "Read the directories below those of -f too")
	completeFlag(cmd, "filename", cobra.FixedCompletions([]string{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt))
}

// checkNotEmpty refuses a flag that an unset variable in a script has left empty.
func checkNotEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}
