package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/bind"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/provider"
)

type bindFlags struct {
	name              string
	locationSelectors []string
	namespaceSelector string
	locationWorkspace string
	noPlacement       bool
	timeout           time.Duration
}

func newBind(env *environment) *cobra.Command {
	var f bindFlags
	cmd := &cobra.Command{
		Use:   "bind [PROVIDER_PATH]",
		Short: "Bind this workspace to a provider, and create or update a Placement",
		Long: `Bind this workspace to a provider (` + provider.DefaultPath + ` by default), accept the hub's
claims, and create a Placement. It is safe to run again: it repairs the
bindings, and changes only the fields of the Placement whose flags are given.

It exits 1 if the Placement cannot be scheduled. If the hub does not answer in
time it warns and exits 0: the Placement is stored, and is scheduled later.`,
		Example: `  # Put every namespace on any of the provider's clusters
  kubectl placement bind

  # Put the production namespaces in the east or the west
  kubectl placement bind root:platform --name prod --namespace-selector env=prod \
    --location-selector region=east --location-selector region=west

  # Get the APIs only, and apply your own Placements
  kubectl placement bind --no-placement`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := f.request(args, cmd.Flags().Changed)
			if err != nil {
				return err
			}
			return runBind(cmd.Context(), env, request, f.timeout)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.name, "name", "default", "Name of the Placement")
	flags.StringArrayVar(&f.locationSelectors, "location-selector", nil, "Label selector of Locations; repeat it for alternatives. Empty selects all")
	flags.StringVar(&f.namespaceSelector, "namespace-selector", "", "Label selector of the namespaces to place. Empty selects all")
	flags.StringVar(&f.locationWorkspace, "location-workspace", "", "Path of the workspace with the Locations, if it is not the provider's")
	flags.BoolVar(&f.noPlacement, "no-placement", false, "Bind the APIs, and leave Placements alone")
	flags.DurationVar(&f.timeout, "timeout", 2*time.Minute, "How long to wait for kcp and the hub")
	for _, flag := range []string{"name", "location-selector", "namespace-selector"} {
		cmd.MarkFlagsMutuallyExclusive("no-placement", flag)
	}
	return cmd
}

func (f bindFlags) request(args []string, given func(flag string) bool) (request bind.Request, err error) {
	if f.timeout <= 0 {
		return request, errors.New("--timeout must be more than zero")
	}
	if len(args) > 0 {
		if request.Provider, err = workspacePath(args[0]); err != nil {
			return request, err
		}
	}
	if f.locationWorkspace != "" {
		if request.Locations, err = workspacePath(f.locationWorkspace); err != nil {
			return request, err
		}
	}
	if f.noPlacement {
		return request, nil
	}
	if problems := validation.IsDNS1123Subdomain(f.name); len(problems) > 0 {
		return request, fmt.Errorf("--name %q: %s", f.name, problems[0])
	}
	locations, err := bind.ParseAlternatives(f.locationSelectors)
	if err != nil {
		return request, fmt.Errorf("--location-selector %w", err)
	}
	namespaces, err := bind.ParseSelector(f.namespaceSelector)
	if err != nil {
		return request, fmt.Errorf("--namespace-selector %w", err)
	}
	request.Placement = &bind.Edit{Name: f.name, Change: func(spec *scheduling.PlacementSpec) {
		if given("location-workspace") {
			spec.LocationWorkspace = request.Locations.String()
		}
		if given("location-selector") {
			spec.LocationSelectors = locations
		}
		if given("namespace-selector") {
			spec.NamespaceSelector = namespaces
		}
	}}
	return request, nil
}

// workspacePath takes a path with or without the leading colon of "kubectl ws".
func workspacePath(text string) (logicalcluster.Path, error) {
	path := logicalcluster.NewPath(strings.TrimPrefix(text, ":"))
	if !path.IsValid() || path == logicalcluster.Wildcard {
		return path, fmt.Errorf("%q is not a workspace path such as %s", text, provider.DefaultPath)
	}
	return path, nil
}

func runBind(ctx context.Context, env *environment, request bind.Request, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s, err := env.connect(ctx)
	if err != nil {
		return err
	}
	err = bind.Run(ctx, s.Client, request, func(line string) { fmt.Fprintln(env.Out, render.Clean(line)) })
	if errors.Is(err, bind.ErrNoAnswer) {
		fmt.Fprintf(env.ErrOut, "warning: %v in %s. It will be scheduled when the hub runs; see \"kubectl placement status\".\n", err, timeout)
		return nil
	}
	return err
}
