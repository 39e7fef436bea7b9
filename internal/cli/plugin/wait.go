package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/observe"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

// minSetupTimeout is how long the first look may take, however short the timeout.
const minSetupTimeout = 10 * time.Second

type waitFlags struct {
	allNamespaces bool
	manifests     resource.FilenameOptions
	selector      string
	goal          string
	strict        bool
	timeout       time.Duration
}

func newWait(env *environment) *cobra.Command {
	var f waitFlags
	cmd := &cobra.Command{
		Use:   "wait [NAME | KIND/NAME... | -f FILE | -k DIR | -l SELECTOR]",
		Short: "Wait until the clusters run the current revision of some objects",
		Long: `Wait until every target that the objects are placed on has applied their
current revision and, unless --for=synced, runs it. NAME is a Placement with
all its objects; with no argument it waits for every Placement.

It compares revisions itself, so straight after "kubectl apply" it never
reports the result of the revision before.

Exit codes: 0 on success; 1 as soon as an object has failed or cannot succeed,
with --strict if one has a warning at the end, and for any other error; 2 on
timeout.`,
		Example: `  # In a pipeline: wait for what was applied, and for nobody else's objects
  kubectl apply -f manifests/ && kubectl placement wait -f manifests/

  # One object, until the cluster has accepted it
  kubectl placement wait deploy/my-app --for=synced --timeout=30s

  # Fail on what the cluster takes, but may not work there
  kubectl placement wait -f manifests/ --strict

  # A Helm release
  kubectl placement wait -n shop -l app.kubernetes.io/instance=my-release`,
		ValidArgsFunction: env.offer(subjectNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			// An empty flag would otherwise widen the wait to everything.
			if err := checkNotEmpty(cmd, "selector", "filename", "kustomize"); err != nil {
				return err
			}
			return f.run(cmd.Context(), env, args)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Cover every namespace, or fail if you may not")
	addManifestFlags(cmd, &f.manifests)
	flags.StringVarP(&f.selector, "selector", "l", "", "Label selector of the objects")
	flags.StringVar(&f.goal, "for", string(assess.GoalHealthy), "What to wait for: healthy, synced, or complete, for which Jobs must also have succeeded")
	flags.BoolVar(&f.strict, "strict", false, "Fail if, when the wait is over, one of the objects has a warning")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "How long to wait; 0 looks once")
	completeFlag(cmd, "for", cobra.FixedCompletions(goals, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (f waitFlags) run(ctx context.Context, env *environment, args []string) error {
	query, manifests, err := f.query(ctx, args, env.In)
	if err != nil {
		return err
	}
	waiting, stopWaiting := context.WithTimeout(ctx, f.timeout)
	defer stopWaiting()
	setup, stopSetup := context.WithTimeout(ctx, max(f.timeout, minSetupTimeout))
	defer stopSetup()

	s, err := env.open(setup)
	if err != nil {
		return err
	}
	if query.Objects, query.Skipped, err = s.subjects(args, manifests); err != nil {
		return err
	}
	// As for kubectl, labels select within one namespace unless -A is given.
	s.namespaceGiven = s.namespaceGiven || query.Selector != nil
	observer, seen, err := s.firstSnapshot(ctx, setup, observe.Scope{Objects: query.Objects}, f.allNamespaces)
	if err != nil {
		return err
	}
	verdict := assess.Wait(seen, query)
	for !verdict.Succeeded() && !verdict.HasFailed() {
		if width := terminalWidth(env.ErrOut); width > 0 {
			fmt.Fprint(env.ErrOut, clearLine, render.Progress(verdict, width-1))
		}
		if seen, err = observer.Next(waiting); err != nil {
			break
		}
		verdict = assess.Wait(seen, query)
	}
	if terminalWidth(env.ErrOut) > 0 {
		fmt.Fprint(env.ErrOut, clearLine)
	}
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return f.printResult(env, verdict)
}

func (f waitFlags) printResult(env *environment, verdict assess.Verdict) error {
	style := styleFor(env.ErrOut)
	fmt.Fprint(env.ErrOut, style.Notes(verdict))
	switch {
	case verdict.Succeeded():
		fmt.Fprint(env.Out, styleFor(env.Out).Succeeded(verdict))
		return nil
	case verdict.HasFailed():
		fmt.Fprint(env.ErrOut, style.Failed(verdict))
		return reported{ExitFailure}
	}
	fmt.Fprint(env.ErrOut, style.TimedOut(verdict, f.timeout))
	return reported{ExitTimeout}
}
