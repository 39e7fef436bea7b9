package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/resource"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

type checkFlags struct {
	manifests resource.FilenameOptions
	output    string
	strict    bool
	timeout   time.Duration
}

func newCheck(env *environment) *cobra.Command {
	var f checkFlags
	cmd := &cobra.Command{
		Use:   "check (-f FILE | -k DIR)",
		Short: "Ask the clusters whether they would take some manifests",
		Long: `Have each Active target of the objects' namespaces dry-run them, and the pods
that they would make. It prints what "status" would after a real apply, and
stores no object, in the workspace or on a cluster.

Each manifest is taken to be the whole object. A namespace need not exist yet.

Exit codes: 0 if the clusters would take it all; 1 if they would not, with
--strict if there is a warning, and for a mistake in the command or a manifest;
2 if something could not be checked.`,
		Example: `  # In a pipeline for pull requests
  kubectl placement check -k overlays/prod --strict

  # A chart
  helm template my-release ./chart -n shop | kubectl placement check -n shop -f -`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(checkNotEmpty(cmd, "filename", "kustomize"), f.validate()); err != nil {
				return err
			}
			return f.run(cmd.Context(), env)
		},
	}
	addManifestFlags(cmd, &f.manifests)
	addOutputFlag(cmd, &f.output)
	cmd.Flags().BoolVar(&f.strict, "strict", false, "Fail if one of the objects would have a warning")
	cmd.Flags().DurationVar(&f.timeout, "timeout", time.Minute, "How long to wait for the answers")
	return cmd
}

func (f checkFlags) validate() error {
	switch {
	case (len(f.manifests.Filenames) > 0) == (f.manifests.Kustomize != ""):
		return errors.New("give one of -f and -k")
	case f.timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	return checkOutput(f.output)
}

func (f checkFlags) run(ctx context.Context, env *environment) error {
	manifests, err := manifest.Read(ctx, f.manifests, env.In)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	s, err := env.open(ctx)
	if err != nil {
		return noAnswer{err}
	}
	if _, err := s.requestKind(&api.CheckRequest{}); err != nil {
		return noAnswer{err}
	}
	for i, object := range manifests {
		if manifests[i].Ref, err = s.locate(object.Ref); err != nil {
			return err
		}
	}
	proposal, err := assess.Propose(s.kinds, manifests)
	if err != nil {
		return err
	}
	forecast := proposal.Forecast(s.gather(ctx, proposal), f.strict)
	if errors.Is(ctx.Err(), context.Canceled) {
		return noAnswer{ctx.Err()}
	}
	return f.print(env, forecast)
}

func (f checkFlags) print(env *environment, forecast assess.Forecast) (err error) {
	text := styleFor(env.Out).Forecast(forecast)
	if f.output != "" {
		if text, err = render.Encode(f.output, render.CheckDocumentOf(forecast)); err != nil {
			return err
		}
	}
	fmt.Fprint(env.Out, text)
	switch forecast.Outcome {
	case assess.Accepted:
		return nil
	case assess.Refused:
		return reported{ExitFailure}
	default:
		return reported{ExitTimeout}
	}
}

// noAnswer makes any error end a command as errNoAnswer does.
type noAnswer struct{ error }

func (n noAnswer) Unwrap() []error { return []error{n.error, errNoAnswer} }
