package plugin

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

func newDelete(env *environment) *cobra.Command {
	var spec api.ClaimDeleteRequestSpec
	cmd := &cobra.Command{
		Use:   "delete pvc/NAME",
		Short: "Delete a claim that a StatefulSet has made, and destroy its volume",
		Long: `Delete a PersistentVolumeClaim that a StatefulSet has made on the cluster, which
destroys its data. "kubectl placement status statefulset/NAME" lists them.

It refuses while a pod that has a node uses the claim. If a pod still waits for
it, "kubectl placement restart" on that pod makes an empty one.

Exit codes: 0 on success; 2 if no answer comes; 1 for any other error.`,
		Example: `  # The claim has a misspelt storage class
  kubectl placement delete pvc/data-db-0`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runDelete(cmd.Context(), env, strings.Join(args, "/"), spec)
		},
	}
	addTargetFlag(cmd.Flags(), &spec.RequestSpec)
	return cmd
}

func runDelete(ctx context.Context, env *environment, subject string, spec api.ClaimDeleteRequestSpec) error {
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	// The workspace serves claims only if some target syncs them.
	switch kind, name, _ := strings.Cut(subject, "/"); strings.ToLower(kind) {
	case "pvc", "persistentvolumeclaim", "persistentvolumeclaims":
		spec.Claim = name
	}
	if spec.Claim == "" || strings.Contains(spec.Claim, "/") {
		return withFix(fmt.Errorf("%q is no StatefulSet's claim, such as pvc/data-db-0", subject), `Use "kubectl placement restart" for a pod, and "kubectl delete" for your own objects.`)
	}
	if _, err := s.ask(ctx, &api.ClaimDeleteRequest{Spec: spec}); err != nil {
		return err
	}
	fmt.Fprintf(env.Out, "persistentvolumeclaim/%s deleted\n", render.Clean(spec.Claim))
	return nil
}
