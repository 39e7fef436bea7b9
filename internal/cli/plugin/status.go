package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

type statusFlags struct {
	namespaces namespaces
	output     string
	watch      bool
}

func newStatus(env *environment) *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [NAME | KIND/NAME]",
		Short: "Show what is synced, what fails and who must act",
		Long: `Show each Placement, its targets and every failure, grouped by cause, and what
is not being synced. NAME is a Placement, and KIND/NAME one object.

It covers the whole workspace, unless -n names a namespace or your rights end
at that of your context. It exits 0 whatever it shows: scripts want "wait".`,
		Example: `  # Everything in this workspace
  kubectl placement status

  # One object, as it changes
  kubectl placement status deploy/my-app -n shop --watch

  # The failures, for a program
  kubectl placement status -o json | jq '.objects[] | select(.state == "Failed")'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstOnly(env.completeSubject),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.namespaces.given = env.overrides.Context.Namespace
			err := f.run(cmd.Context(), env, args)
			if f.watch && cmd.Context().Err() != nil {
				return nil //nolint:nilerr // An interrupt is how a watch ends.
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&f.namespaces.all, "all-namespaces", "A", false, "Cover every namespace, or fail if you may not")
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "Output format: json or yaml")
	cmd.Flags().BoolVarP(&f.watch, "watch", "w", false, "Print again whenever something changes")
	completeFlag(cmd, "output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f statusFlags) run(ctx context.Context, env *environment, args []string) error {
	printer, err := f.printer(env)
	if err = errors.Join(err, f.namespaces.check(args)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	var (
		subject  snapshot.Ref
		subjects []snapshot.Ref
	)
	if len(args) > 0 {
		if subject, err = s.subject(args[0]); err != nil {
			return err
		}
		subjects = append(subjects, subject)
	}
	scope := s.scope(subjects, f.namespaces)
	scope.Unsynced = true
	if !scope.Everything {
		scope.Namespace = subject.Home()
	}
	observer, seen, err := s.firstSnapshot(ctx, ctx, scope)
	if err == nil && seen.Behind != "" && !f.watch {
		return errors.New(seen.Behind)
	}
	for ; err == nil; seen, err = observer.Next(ctx) {
		status, err := assess.StatusOf(seen, subject)
		if err == nil {
			err = printer.print(status)
		}
		if err != nil || !f.watch {
			return err
		}
	}
	return err
}

// statusPrinter prints each status that differs from the last.
type statusPrinter struct {
	env    *environment
	format func(assess.Status) (string, error)
	// before is printed ahead of every status, and between ahead of all but the first.
	before, between string
	last            string
}

func (f statusFlags) printer(env *environment) (*statusPrinter, error) {
	p := &statusPrinter{env: env}
	switch f.output {
	case "json":
		p.format = render.JSON
	case "yaml":
		p.format, p.between = render.YAML, "---\n"
	case "":
		p.format = func(status assess.Status) (string, error) { return styleFor(env.Out).Status(status), nil }
		if f.watch && terminalWidth(env.Out) > 0 {
			p.before = clearScreen
		} else {
			p.between = "---\n"
		}
	default:
		return nil, fmt.Errorf("--output is json or yaml, not %q", f.output)
	}
	return p, nil
}

func (p *statusPrinter) print(status assess.Status) error {
	text, err := p.format(status)
	if err != nil || text == p.last {
		return err
	}
	prefix := p.before
	if p.last != "" {
		prefix += p.between
	}
	p.last = text
	_, err = fmt.Fprint(p.env.Out, prefix, text)
	return err
}
