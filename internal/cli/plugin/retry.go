package plugin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

func newRetry(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "retry [NAME]",
		Short: "Try the failed objects of a Placement, or of all, once more",
		Long: `Ask for one more attempt, now, at each failed object of a Placement, or of every
Placement. An edit needs no retry: use it when the cluster has changed instead.`,
		Example: `  # The operator has raised the quota
  kubectl placement retry && kubectl placement wait`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstOnly(env.offer(placementNames)),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := runRetry(cmd.Context(), env, args)
			if _, known := errors.AsType[fixable](err); apierrors.IsForbidden(err) && !known {
				return withFix(err, "Ask an admin of the workspace to run it, or change an annotation of your object: any edit is tried at once.")
			}
			return err
		},
	}
}

func runRetry(ctx context.Context, env *environment, args []string) error {
	s, err := env.open(ctx)
	if err != nil {
		return err
	}
	names, err := s.placementsToRetry(ctx, args)
	if err != nil {
		return err
	}
	// The time is for people; the rest tells apart two retries in one second.
	token := time.Now().UTC().Format(time.RFC3339) + "-" + strings.ToLower(rand.Text()[:8])
	for _, name := range names {
		before := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{Name: name}}
		after := before.DeepCopy()
		after.Annotations = map[string]string{scheduling.RetryAnnotation: token}
		if err := s.Patch(ctx, after, client.MergeFrom(before)); err != nil {
			return fmt.Errorf("asking for a retry: %w", err)
		}
		fmt.Fprintf(env.Out, "placement/%s retry requested\n", render.Clean(name))
	}
	return nil
}

func (s session) placementsToRetry(ctx context.Context, args []string) ([]string, error) {
	if len(args) > 0 {
		ref, err := s.subject(args[0])
		if err == nil && ref.GroupKind != snapshot.PlacementKind {
			err = fmt.Errorf("a retry is for a whole Placement, not for %s; leave the argument out to retry all", ref)
		}
		return []string{ref.Name}, err
	}
	var list scheduling.PlacementList
	if err := s.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing Placements: %w", err)
	}
	if len(list.Items) == 0 {
		return nil, withFix(errors.New("this workspace has no Placement"), `"kubectl placement bind" creates one.`)
	}
	names := make([]string, len(list.Items))
	for i, p := range list.Items {
		names[i] = p.Name
	}
	slices.Sort(names)
	return names, nil
}
