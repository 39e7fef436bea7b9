package operator

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/retire"
	"github.com/landfall-project/landfall/internal/setup"
)

type leave struct {
	connection
	dryRun bool
}

func newLeave() *cobra.Command {
	var l leave
	command := &cobra.Command{
		Use:   "leave NAME",
		Short: "Drain a target and remove it",
		Long: `Move every Placement off the SyncTarget NAME, then delete it along with its
syncer's access to kcp. Keep the hub and the syncer running until this ends.

A Placement stays while it has nowhere to go, or has volumes that its tenant has
not released. On a timeout the command names those and fails; the drain goes on.`,
		Example: `  # See what would move, and what would block
  landfall leave east --dry-run

  # Drain and remove the target
  landfall leave east --timeout 1h`,
		Args: oneName,
	}
	command.Flags().BoolVar(&l.dryRun, "dry-run", false, "only list what would move and what would block")
	l.attach(command, 15*time.Minute, l.run)
	return command
}

func (l *leave) run(ctx context.Context, args []string) error {
	name := args[0]
	workspace, err := l.openProvider(ctx)
	if err != nil {
		return err
	}
	target, err := retire.FindTarget(ctx, workspace, name)
	switch {
	case err != nil:
		return err
	case target == nil:
		err = retire.CheckLeft(ctx, workspace, name)
	case l.dryRun:
		moves, err := retire.PreviewLeave(ctx, workspace, target)
		if err == nil {
			_, err = io.WriteString(l.out, describeMoves(name, moves))
		}
		return err
	default:
		err = retire.Leave(ctx, workspace, target)
	}
	if err != nil {
		return err
	}
	l.progress(`The SyncTarget %[1]s has left. To remove its syncer, run this on its cluster:
  kubectl delete namespace,clusterrole,clusterrolebinding %[2]s
To see whether copies or volumes remain there:
  landfall prune %[1]s --workspace %[3]s --cluster-kubeconfig FILE --dry-run`, name, setup.SyncerNamespace(name), workspace.Path)
	return nil
}

func describeMoves(target string, moves []retire.Move) string {
	var (
		text    strings.Builder
		blocked int
		held    bool
	)
	for _, move := range moves {
		var causes []string
		if move.Stranded {
			causes = append(causes, "NoValidTarget, as its Locations have no other target that is ready and open")
		}
		if len(move.Held) > 0 {
			causes, held = append(causes, "VolumesHeld in namespace "+strings.Join(move.Held, ", ")), true
		}
		if len(causes) == 0 {
			fmt.Fprintf(&text, "%s would move, if another target takes its objects\n", move.Placement)
			continue
		}
		blocked++
		fmt.Fprintf(&text, "%s would block: %s\n", move.Placement, strings.Join(causes, "; "))
	}
	fmt.Fprintf(&text, "%d Placement(s) would move off %s, and %d would block.\n", len(moves)-blocked, target, blocked)
	if held {
		fmt.Fprintf(&text, "A tenant gives up a namespace's volumes by annotating it %s=true.\n", workload.ReleaseVolumesAnnotation)
	}
	return text.String()
}
