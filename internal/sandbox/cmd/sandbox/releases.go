package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/sandbox/apidiff"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

func releasesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "releases",
		Short: "Build the commands of Landfall's past releases, if they are missing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, release := range binaries.Releases() {
				if _, err := release.Command(cmd.Context(), binaries.Landfall); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func apidiffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "apidiff",
		Short: "Fail if an exported package is incompatible with a past release",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var errs []error
			for _, release := range binaries.Releases() {
				errs = append(errs, checkAPI(cmd.Context(), release, cmd.OutOrStdout()))
			}
			return errors.Join(errs...)
		},
	}
}

func checkAPI(ctx context.Context, release binaries.Release, out io.Writer) error {
	root, err := binaries.Root()
	if err != nil {
		return err
	}
	path, err := binaries.Path(ctx, binaries.APIDiff)
	if err != nil {
		return err
	}
	tool := apidiff.Tool(path)
	// The saved format is the tool's own, and the name of the tool's folder covers its version.
	saved, err := release.Cached(ctx, filepath.Base(filepath.Dir(path)), func(source, into string) error {
		return tool.Save(ctx, source, into)
	})
	if err != nil {
		return err
	}
	changes, err := tool.Incompatible(ctx, saved, root)
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		return fmt.Errorf("these changes break programs written for release %s:\n  %s", release, strings.Join(changes, "\n  "))
	}
	fmt.Fprintf(out, "The exported packages are compatible with release %s.\n", release)
	return nil
}
