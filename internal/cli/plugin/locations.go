package plugin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/requests"
)

type locationsFlags struct {
	output  string
	timeout time.Duration
}

func newLocations(env *environment) *cobra.Command {
	var f locationsFlags
	cmd := &cobra.Command{
		Use:   "locations",
		Short: "List the Locations that this workspace's Placements may select",
		Long: `List the Locations of the provider, and of each location workspace that is bound
here. A Placement selects them by their labels. One is available while it has a
cluster that takes new Placements.

Exit codes: 0 on success; 2 if the hub does not answer; 1 for any other error.`,
		Example: `  # Look before you choose
  kubectl placement bind --no-placement
  kubectl placement locations
  kubectl placement bind --location-selector region=east`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), env) },
	}
	addOutputFlag(cmd, &f.output)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 15*time.Second, "How long to wait for the hub")
	return cmd
}

func (f locationsFlags) run(ctx context.Context, env *environment) error {
	if f.timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	if err := checkOutput(f.output); err != nil {
		return err
	}
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	answer, err := s.askForLocations(ctx, f.timeout)
	if err != nil {
		return err
	}
	document := render.LocationsDocumentOf(answer)
	if document.Incomplete != "" {
		fmt.Fprintln(env.ErrOut, "warning: the list may be incomplete:", document.Incomplete)
	}
	text := render.Locations(document)
	if f.output != "" {
		if text, err = render.Encode(f.output, document); err != nil {
			return err
		}
	}
	_, err = fmt.Fprint(env.Out, text)
	return err
}

func (s session) askForLocations(ctx context.Context, timeout time.Duration) (api.LocationRequestStatus, error) {
	request := &api.LocationRequest{}
	kind, err := s.requestKind(request)
	if err != nil {
		return request.Status, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	switch err := requests.Ask(ctx, s, "", request); {
	case err == nil, request.Status.Phase == api.PhaseFailed:
		return request.Status, err
	case apierrors.IsForbidden(err):
		return request.Status, withFix(err, "%s", rightsToAsk(kind))
	case errors.Is(err, context.DeadlineExceeded):
		return request.Status, withFix(fmt.Errorf("%w from the hub in %s", errNoAnswer, timeout),
			"Only the hub knows the Locations. Ask the operator whether it is running, and is upgraded.")
	default:
		return request.Status, fmt.Errorf("making a %s: %w", kind.Kind, err)
	}
}
