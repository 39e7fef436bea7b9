package operator

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	core "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/landfall-project/landfall/internal/retire"
)

type prune struct {
	connection
	clusterKubeconfig string
	dryRun            bool
	volumes           bool
}

func newPrune() *cobra.Command {
	var p prune
	command := &cobra.Command{
		Use:   "prune NAME --cluster-kubeconfig FILE",
		Short: "Delete a target's orphaned namespaces from its cluster",
		Long: `Delete the namespaces that the syncer of NAME created and that nothing in kcp
accounts for any more. A syncer deletes only on evidence, so it leaves these when
it loses access to a workspace, or when its SyncTarget goes first.

A namespace that cannot be judged is kept, and the command fails once it has dealt
with the others. One with volumes is kept unless --volumes is given. After a
cluster joins anew, let the hub schedule first: until then all its namespaces look
orphaned.`,
		Example: `  # See what is orphaned, and why
  landfall prune east --cluster-kubeconfig east.kubeconfig --dry-run

  # Delete it all, data included
  landfall prune east --cluster-kubeconfig east.kubeconfig --volumes`,
		Args: oneName,
	}
	flags := command.Flags()
	flags.StringVar(&p.clusterKubeconfig, clusterFlag, "", "kubeconfig `file` of the physical cluster (required)")
	flags.BoolVar(&p.dryRun, "dry-run", false, "only list what would be deleted")
	flags.BoolVar(&p.volumes, "volumes", false, "also delete namespaces that hold volumes, and so their data")
	p.attach(command, defaultTimeout, p.run)
	return command
}

func (p *prune) run(ctx context.Context, args []string) error {
	config, err := loadCluster(p.clusterKubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1 // Requests go one at a time.
	cluster, err := core.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a client for %s: %w", config.Host, err)
	}
	workspace, err := p.openProvider(ctx)
	if err != nil {
		return err
	}
	survey, err := retire.FindOrphans(ctx, workspace, cluster, args[0])
	if err != nil {
		return fmt.Errorf("nothing was deleted: %w", err)
	}
	if len(survey.Orphans)+len(survey.Doubts) == 0 {
		p.progress("The target %s has no orphaned namespace on %s.", args[0], config.Host)
	}
	for _, orphan := range survey.Orphans {
		outcome := "deleted"
		if orphan.Unreleased {
			orphan.Reason += ", but its tenant has not released its volumes"
		}
		switch {
		case orphan.Volumes > 0 && !p.volumes:
			outcome = fmt.Sprintf("kept for its %d volume(s), which --volumes would destroy", orphan.Volumes)
		case p.dryRun:
			outcome = "would be deleted"
		default:
			if err := orphan.Delete(ctx, cluster); err != nil {
				return err
			}
		}
		if _, err := fmt.Fprintf(p.out, "%s (namespace %s of workspace %s): %s; %s\n",
			orphan.Name, orphan.Origin.Namespace, orphan.Path, orphan.Reason, outcome); err != nil {
			return fmt.Errorf("printing the result: %w", err)
		}
	}
	if len(survey.Doubts) > 0 {
		return fmt.Errorf("%d namespace(s) could not be judged, and were kept: run this again later\n%w", len(survey.Doubts), errors.Join(survey.Doubts...))
	}
	return nil
}
