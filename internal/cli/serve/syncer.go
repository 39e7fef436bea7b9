package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/report"
)

// SyncerCommand returns "landfall syncer".
func SyncerCommand() *cobra.Command {
	var (
		flags             common
		clusterKubeconfig string
		options           syncer.Options
	)
	maxBytes := resource.QuantityValue{Quantity: *resource.NewQuantity(syncer.DefaultMaxBytesPerWorkspace, resource.BinarySI)}
	command := &cobra.Command{
		Use:   "syncer --target NAME",
		Short: "Copy the objects placed on one target to its cluster",
		Example: `  # Outside the cluster. Inside it, apply what "landfall join" prints.
  landfall syncer --target east --kubeconfig syncer.kubeconfig --cluster-kubeconfig east.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.MaxBytesPerWorkspace = maxBytes.Value()
			if err := errors.Join(
				atLeast("heartbeat-interval", options.HeartbeatInterval, time.Second),
				atLeast("hold", options.Policy.Hold, time.Second),
				atLeast("escalate-after", options.Policy.Escalate, time.Second),
				atLeast("max-backoff", options.Policy.MaxBackoff, time.Second),
				atLeast("recheck-interval", options.Policy.Recheck, time.Second),
				atLeast("relist-interval", options.RelistInterval, time.Second),
				atLeast("workers", options.Workers, 1),
				atLeast("max-requests-per-workspace", options.MaxRequestsPerWorkspace, 0),
				atLeast("max-objects-per-workspace", options.MaxObjectsPerWorkspace, 1),
				atLeast("max-bytes-per-workspace", options.MaxBytesPerWorkspace, 1),
			); err != nil {
				return err
			}
			d := flags.daemon("landfall-syncer", "landfall join "+options.Target)
			d.IsFinal = provider.IsWrongCluster
			d.Work = func(ctx context.Context, configs []*rest.Config, ready func()) error {
				if len(configs) == 1 {
					own, err := rest.InClusterConfig()
					if err != nil {
						return fmt.Errorf("reading the pod's own credentials: %w", err)
					}
					own.UserAgent = configs[0].UserAgent
					configs = append(configs, own)
				}
				options.OnReady = ready
				return syncer.Run(ctx, configs[0], configs[1], options)
			}
			// The cluster never comes from $KUBECONFIG, which could name any.
			if clusterKubeconfig != "" {
				d.Kubeconfigs = append(d.Kubeconfigs, clusterKubeconfig)
			} else if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
				return errors.New("--cluster-kubeconfig is needed outside a pod")
			}
			if flags.leaderElect {
				d.LeaseNamespace = func(ctx context.Context, config *rest.Config) (string, error) {
					return targetNamespace(ctx, config, options.Target)
				}
			}
			return d.Run(flags.logging(command))
		},
	}
	f, defaults := command.Flags(), report.Policy{}.WithDefaults()
	flags.addTo(f, `"landfall join"`)
	f.StringVar(&options.Target, "target", "", "name of the SyncTarget")
	f.StringVar(&clusterKubeconfig, "cluster-kubeconfig", "", "kubeconfig for the cluster; reloaded when it changes (default: the pod's service account)")
	f.DurationVar(&options.HeartbeatInterval, "heartbeat-interval", 10*time.Second, "time between heartbeats; keep it well under the hub's --grace-period")
	f.DurationVar(&options.Policy.Hold, "hold", defaults.Hold, "how long a failure that is often passing stays Pending")
	f.DurationVar(&options.Policy.Escalate, "escalate-after", defaults.Escalate, "how long TargetUnavailable lasts before the operator must act")
	f.DurationVar(&options.Policy.MaxBackoff, "max-backoff", defaults.MaxBackoff, "longest wait between attempts under Backoff")
	f.DurationVar(&options.Policy.Recheck, "recheck-interval", defaults.Recheck, "how often a Paused object is tried again")
	f.DurationVar(&options.RelistInterval, "relist-interval", syncer.DefaultRelistInterval, "longest time between lists of the copies, which find changes that no watch reports")
	f.IntVar(&options.Workers, "workers", 16, "how many objects to sync at once; one workspace gets at most half of them")
	f.IntVar(&options.MaxRequestsPerWorkspace, "max-requests-per-workspace", 0, "how many requests one workspace may have in flight, slow ones included (default: twice --workers)")
	f.IntVar(&options.MaxObjectsPerWorkspace, "max-objects-per-workspace", syncer.DefaultMaxObjectsPerWorkspace, "how many objects one workspace may have on the cluster; past that, new ones are refused")
	f.Var(&maxBytes, "max-bytes-per-workspace", "how large one workspace's objects may be together, as JSON; past that, new ones are refused")
	cobra.CheckErr(command.MarkFlagRequired("target"))
	return command
}

func targetNamespace(ctx context.Context, config *rest.Config, name string) (string, error) {
	c, err := kcp.Connect(ctx, config)
	if err != nil {
		return "", err
	}
	target := &workload.SyncTarget{}
	if err := c.Get(ctx, client.ObjectKey{Name: name}, target); err != nil {
		return "", fmt.Errorf("reading the SyncTarget %s: %w", name, err)
	}
	return provider.TargetName(target.Name, target.UID), nil
}
