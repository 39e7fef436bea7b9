package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/observe"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

type statusFlags struct {
	allNamespaces bool
	output        string
	watch         bool
}

func newStatus(env *environment) *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [NAME | KIND/NAME]",
		Short: "Show what is synced, what fails and who must act",
		Long: `Show each Placement, its targets and every failure and warning, grouped by cause,
the use of each quota, and what is not being synced. NAME is a Placement, and
KIND/NAME one object.

It covers the whole workspace, unless -n names a namespace or your rights end
at that of your context. It exits 0 whatever it shows: scripts want "wait".`,
		Example: `  # Everything in this workspace
  kubectl placement status

  # One object, as it changes
  kubectl placement status deploy/my-app -n shop --watch

  # The failures, for a program
  kubectl placement status -o json | jq '.objects[] | select(.state == "Failed")'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstOnly(env.offer(subjectNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := f.run(cmd.Context(), env, args)
			if f.watch && cmd.Context().Err() != nil {
				return nil //nolint:nilerr // An interrupt is how a watch ends.
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Cover every namespace, or fail if you may not")
	addOutputFlag(cmd, &f.output)
	cmd.Flags().BoolVarP(&f.watch, "watch", "w", false, "Print again whenever something changes")
	return cmd
}

func (f statusFlags) run(ctx context.Context, env *environment, args []string) error {
	printStatus, err := f.printer(env.Out)
	if err = errors.Join(err, checkAllNamespaces(f.allNamespaces, args)); err != nil {
		return err
	}
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	subjects, _, err := s.subjects(args, nil)
	if err != nil {
		return err
	}
	subject := cmp.Or(subjects...) // There is at most one.
	observer, seen, err := s.firstSnapshot(ctx, ctx, observe.Scope{Objects: subjects, Unsynced: true}, f.allNamespaces)
	if err == nil && seen.Behind != "" && !f.watch {
		return errors.New(seen.Behind)
	}
	for ; err == nil; seen, err = observer.Next(ctx) {
		status, err := assess.StatusOf(seen, subject)
		if err == nil {
			err = printStatus(status)
		}
		if err != nil || !f.watch {
			return err
		}
	}
	return err
}

// printer returns a function that prints each status that differs from the last.
func (f statusFlags) printer(out io.Writer) (func(assess.Status) error, error) {
	format := func(status assess.Status) (string, error) { return styleFor(out).Status(status), nil } //nolint:unparam // The other formats can fail.
	// prefix is printed ahead of the first status, and separator ahead of each later one.
	prefix, separator := "", "---\n"
	switch {
	case f.output == "json":
		format, separator = render.JSON, ""
	case f.output == "yaml":
		format = render.YAML
	case f.output != "":
		return nil, checkOutput(f.output)
	case f.watch && terminalWidth(out) > 0:
		prefix, separator = clearScreen, clearScreen
	}
	var last string
	return func(status assess.Status) error {
		text, err := format(status)
		if err != nil || text == last {
			return err
		}
		_, err = fmt.Fprint(out, prefix, text)
		prefix, last = separator, text
		return err
	}, nil
}
