package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

func newRestart(env *environment) *cobra.Command {
	var spec api.RestartRequestSpec
	cmd := &cobra.Command{
		Use:   "restart (POD | KIND/NAME | -l SELECTOR)",
		Short: "Delete a pod on the cluster, for its controller to replace",
		Long: `Delete a pod on the cluster, as "kubectl delete pod" would there. Its controller
makes a new one from the current template. Of a workload or a selector, it
deletes only the pods that are not ready; "kubectl rollout restart" replaces all.

Exit codes: 0 on success; 2 if no answer comes; 1 for any other error.`,
		Example: `  # A broken pod keeps a corrected StatefulSet from rolling out
  kubectl placement restart pod/db-0`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstOnly(env.offer(podNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRestart(cmd.Context(), env, append(args, "")[0], spec)
		},
	}
	cmd.Flags().StringVarP(&spec.Selector, "selector", "l", "", "Label selector of the pods")
	addTargetFlag(cmd.Flags(), &spec.RequestSpec)
	return cmd
}

func runRestart(ctx context.Context, env *environment, subject string, spec api.RestartRequestSpec) error {
	if err := checkPodChoice(subject, spec.Selector); err != nil {
		return err
	}
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	if spec.PodChoice, err = s.podChoice(ctx, subject, spec.Selector); err != nil {
		return err
	}
	answer, err := s.ask(ctx, &api.RestartRequest{Spec: spec})
	if err != nil {
		return err
	}
	for _, pod := range answer.Deletes {
		fmt.Fprintf(env.Out, "pod/%s restarted\n", render.Clean(pod.Name))
	}
	if answer.Message != "" {
		fmt.Fprintln(env.ErrOut, "warning:", render.Clean(answer.Message))
	}
	return nil
}
