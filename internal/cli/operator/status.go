package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/overview"
	"github.com/landfall-project/landfall/internal/overview/observe"
)

const (
	statusTimeout = 30 * time.Second
	// watchGap gathers a burst of changes into one report.
	watchGap = time.Second
	// watchRecheck is for what changes with time alone, such as a heartbeat's age.
	watchRecheck = 10 * time.Second
)

type status struct {
	connection
	filter overview.Filter
	output string
	all    bool
	watch  bool
}

func newStatus() *cobra.Command {
	var s status
	command := &cobra.Command{
		Use:   "status [ID...]",
		Short: "Show what fails or is unhealthy in every workspace, by cause",
		Long: `Show what fails, is unhealthy or waits, across all workspaces and shards. Each
cause has one line, and the operator's come first. A cause that reaches few
workspaces lists them. To list all of any cause, give the ID that starts its line.

It exits 0 whatever it shows, and 1 if it could not read everything. Each filter
takes several values, with commas between them.`,
		Example: `  # What must I mend on east?
  landfall status --target east --actor operator

  # One team's trouble, as it changes
  landfall status --tenant-workspace root:shop --watch

  # The workspaces that need the operator, for a program
  landfall status --actor operator -o json | jq -r '.causes[].problems[].workspace // empty'`,
	}
	flags := command.Flags()
	flags.StringSliceVar(&s.filter.Targets, "target", nil, "only what is on the SyncTargets of these `names`")
	flags.StringSliceVar(&s.filter.Workspaces, "tenant-workspace", nil, "only what is in or below these `paths`, or in these logical clusters")
	flags.StringSliceVar(&s.filter.Reasons, "reason", nil, "only these `reasons`, such as QuotaExceeded")
	flags.StringSliceVar(&s.filter.Actors, "actor", nil, "only what these `actors` must act on: operator, user or none")
	flags.BoolVar(&s.all, "all", false, "list every object of every cause")
	flags.StringVarP(&s.output, "output", "o", "", "output `format`: json or yaml")
	flags.BoolVarP(&s.watch, "watch", "w", false, "print again whenever something changes")
	s.attach(command, statusTimeout, func(ctx context.Context, args []string) error {
		s.filter.IDs = args
		return s.run(ctx, command.Context())
	})
	return command
}

func (s *status) checkFlags() error {
	if s.output != "" && s.output != "json" && s.output != "yaml" {
		return fmt.Errorf("--output is json or yaml, not %q", s.output)
	}
	for _, id := range s.filter.IDs {
		if len(id) != overview.IDLength || strings.ContainsAny(id, "-:.") {
			return fmt.Errorf("%q is not the ID of a cause: for a name, use --target or --tenant-workspace", id)
		}
	}
	for _, text := range s.filter.Actors {
		if !slices.ContainsFunc(overview.Actors(), func(actor workload.Actor) bool { return strings.EqualFold(text, string(actor)) }) {
			return fmt.Errorf("--actor is operator, user or none, not %q", text)
		}
	}
	_, err := parsePaths("--tenant-workspace", s.filter.Workspaces)
	return err
}

// run connects within --timeout. It then works in ctx, since a shard that uses up the time must not cost the report on the others.
func (s *status) run(connecting, ctx context.Context) error {
	if err := s.checkFlags(); err != nil {
		return err
	}
	workspace, err := s.openProvider(connecting)
	if err != nil {
		return err
	}
	observer := observe.New(workspace.Client, workspace.Cluster)
	var observing sync.WaitGroup
	defer observing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	observing.Go(func() { observer.Run(ctx) })

	printer := newReportPrinter(s.out, s.output, s.all || len(s.filter.IDs) > 0, s.watch)
	for ctx.Err() == nil {
		found := observer.Read(ctx, s.timeout)
		if ctx.Err() != nil {
			break
		}
		if err := s.filter.Check(found); err != nil {
			return fmt.Errorf("--target: %w", err)
		}
		report := overview.NewReport(found, s.filter)
		if err := printer.print(report); err != nil {
			return err
		}
		if !s.watch {
			return errUnlessComplete(report)
		}
		awaitChange(ctx, observer.Changed())
	}
	if s.watch {
		return nil // An interrupt is how a watch ends.
	}
	return ctx.Err()
}

func errUnlessComplete(report overview.Report) error {
	if report.Complete {
		return nil
	}
	parts := make([]string, len(report.Unread))
	for i, unread := range report.Unread {
		parts[i] = unread.What
	}
	return errors.New("the report is incomplete: could not read " + strings.Join(parts, ", "))
}

func awaitChange(ctx context.Context, changed <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-time.After(watchGap):
	}
	select {
	case <-ctx.Done():
	case <-changed:
	case <-time.After(watchRecheck):
	}
}
