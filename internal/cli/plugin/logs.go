package plugin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/requests"
)

const (
	// selectorTail is kubectl's default.
	selectorTail = 10
	// --follow asks again after so long, and less often while there is nothing new. Each time costs kcp three writes.
	followBusy, followQuiet = time.Second, 3 * time.Second
)

type logsFlags struct {
	spec               api.LogRequestSpec
	previous, follow   bool
	prefix, timestamps bool
	tail               int64
	since              time.Duration
}

func newLogs(env *environment) *cobra.Command {
	var f logsFlags
	cmd := &cobra.Command{
		Use:   "logs (POD | KIND/NAME | -l SELECTOR) [CONTAINER]",
		Short: "Print the logs of a pod, a workload or a selector",
		Long: fmt.Sprintf(`Print the logs of a pod, of one pod of a workload, or of up to %d that a selector
matches. Of a workload that crashes it takes a failing pod, its failing
container, and the run that has crashed. It says which on standard error.

One answer has the last %d lines and %d KiB at most. Control characters are left out.

Exit codes: 0 on success; 2 if no answer comes; 1 for any other error.`, requests.MaxLogContainers, requests.MaxLogLines, requests.MaxLogBytes>>10),
		Example: `  # Why does it crash?
  kubectl placement logs deploy/my-app

  # One container, as it goes on
  kubectl placement logs db-0 -c postgres --tail=20 -f

  # Every pod of an application
  kubectl placement logs -l app=shop --since=5m`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: firstOnly(env.offer(podNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := f.run(cmd.Context(), env, append(args, "", ""), cmd.Flags().Changed)
			if f.follow && cmd.Context().Err() != nil {
				return nil //nolint:nilerr // An interrupt is how following ends.
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.spec.Selector, "selector", "l", "", "Label selector of the pods")
	flags.StringVarP(&f.spec.Container, "container", "c", "", "The container; by default one that fails, or else the pod's default")
	flags.BoolVar(&f.spec.AllContainers, "all-containers", false, "Take every container that has started")
	flags.BoolVarP(&f.previous, "previous", "p", false, "Take the container's run before this one; for a workload, by default if that has crashed")
	flags.BoolVarP(&f.follow, "follow", "f", false, "Go on printing new lines, until the container ends")
	flags.Int64Var(&f.tail, "tail", -1, "How many of the last lines to print; -1 is all. With a selector the default is 10")
	flags.DurationVar(&f.since, "since", 0, "Print only lines that are newer than this, such as 5m")
	flags.BoolVar(&f.timestamps, "timestamps", false, "Start each line with its time")
	flags.BoolVar(&f.prefix, "prefix", false, "Start each line with its pod and container, as is done for a selector")
	addTargetFlag(flags, &f.spec.RequestSpec)
	cmd.MarkFlagsMutuallyExclusive("container", "all-containers")
	return cmd
}

// run takes the subject and the container, either of which can be empty.
func (f logsFlags) run(ctx context.Context, env *environment, args []string, given func(flag string) bool) error {
	subject, container := args[0], args[1]
	switch err := checkPodChoice(subject, f.spec.Selector); {
	case err != nil:
		return err
	case container != "" && (f.spec.Container != "" || f.spec.AllContainers):
		return errors.New("name the container once")
	case f.tail < -1:
		return errors.New("--tail is -1, for all lines, or more")
	case f.since < 0:
		return errors.New("--since is negative")
	case container != "":
		f.spec.Container = container
	}
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	if f.spec.PodChoice, err = s.podChoice(ctx, subject, f.spec.Selector); err != nil {
		return err
	}
	f.spec.OnePod = subject != ""
	if given("previous") || f.follow || f.spec.IsPod() {
		f.spec.Previous = &f.previous
	}
	if !given("tail") && subject == "" {
		f.tail = selectorTail
	}
	if f.tail >= 0 {
		f.spec.TailLines = &f.tail
	}
	printer := &render.LogPrinter{
		Out: env.Out, ErrOut: env.ErrOut, Timestamps: f.timestamps, Prefix: f.prefix || subject == "" || f.spec.AllContainers,
		Announce: !f.spec.IsPod() || f.spec.Container == "",
	}
	return f.print(ctx, s, printer)
}

// print asks once or, to follow, until every container has ended.
func (f logsFlags) print(ctx context.Context, s session, printer *render.LogPrinter) error {
	key, err := requests.NewKey()
	if err != nil {
		return err
	}
	spec, oldest := f.spec, time.Now().Add(-f.since)
	spec.PublicKey = key.PublicKey().Bytes()
	for first := true; ; first = false {
		if f.since > 0 {
			spec.SinceSeconds = new(int64(math.Round(max(time.Since(oldest).Seconds(), 1))))
		}
		var logs requests.Logs
		answer, err := s.ask(ctx, &api.LogRequest{Spec: spec})
		if err == nil {
			logs, err = requests.Open(key, answer.Sealed)
		}
		switch {
		case !first && answer.Reason == api.ReasonNotFound:
			return nil // The pods have gone.
		case !first && answer.Reason == scheduling.ReasonTooManyRequests:
		case err != nil:
			return err
		default:
			if err := printer.Print(logs); err != nil {
				return err
			}
			hasProblem := func(log requests.Log) bool { return log.Problem != "" }
			if !slices.ContainsFunc(logs.Containers, func(log requests.Log) bool { return f.follow && !log.Ended && (!first || !hasProblem(log)) }) {
				if slices.ContainsFunc(logs.Containers, hasProblem) {
					return reported{ExitFailure}
				}
				return nil
			}
			spec = continuing(spec, logs)
		}
		pause := followQuiet
		if slices.ContainsFunc(logs.Containers, func(log requests.Log) bool { return len(log.Text) > 0 }) {
			pause = followBusy
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// continuing returns the question for what follows an answer. It stays with the pod and the container that were chosen for one.
func continuing(spec api.LogRequestSpec, logs requests.Logs) api.LogRequestSpec {
	const mostCursors = 100 // A container can drop out of a selector's answers, and come back.
	for _, log := range logs.Containers {
		spec.After = append(slices.DeleteFunc(spec.After, log.IsOfSameContainer), log.LogCursor)
	}
	spec.TailLines, spec.After = nil, spec.After[max(len(spec.After)-mostCursors, 0):]
	if chosen := logs.Containers[0]; spec.OnePod {
		spec.PodChoice = api.PodChoice{Object: &api.Object{Kind: provider.Pods.Kind, Name: chosen.Pod}}
		if !spec.AllContainers {
			spec.Container = chosen.Container
		}
	}
	return spec
}
