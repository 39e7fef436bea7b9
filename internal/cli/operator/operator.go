// Package operator holds the commands with which an operator runs Landfall.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/setup"
)

const defaultTimeout = 5 * time.Minute

// Commands returns the operator's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{newInstall(), newGrant(), newRevoke(), newJoin(), newStatus(), newLeave(), newPrune()}
}

// connection holds the flags that every command has, and where it prints.
type connection struct {
	kubeconfig string
	workspace  string
	timeout    time.Duration
	progress   setup.Progress
	out        io.Writer
}

// attach gives a command the common flags, and makes run its action.
func (c *connection) attach(command *cobra.Command, timeout time.Duration, run func(ctx context.Context, args []string) error) {
	flags := command.Flags()
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig `file` for kcp (default: $KUBECONFIG, then ~/.kube/config)")
	flags.StringVar(&c.workspace, "workspace", "", "`path` of the provider workspace (default: the kubeconfig's current workspace)")
	flags.DurationVar(&c.timeout, "timeout", timeout, "how long to wait before giving up")
	c.progress = func(format string, args ...any) { command.PrintErrf(format+"\n", args...) }
	command.RunE = func(command *cobra.Command, args []string) error {
		if c.timeout <= 0 {
			return errors.New("--timeout must be positive, such as 5m")
		}
		c.out = command.OutOrStdout()
		ctx, cancel := context.WithTimeout(command.Context(), c.timeout)
		defer cancel()
		return withAdvice(run(ctx, args))
	}
}

// config points at the provider workspace.
func (c *connection) config() (*rest.Config, error) {
	config, err := kubeconfig.Load(c.kubeconfig)
	if err != nil || c.workspace == "" {
		return config, err
	}
	path, err := parsePath("--workspace", c.workspace)
	if err != nil {
		return nil, err
	}
	return kcp.ConfigFor(config, path), nil
}

// kubeconfigFiles returns those that config may read.
func (c *connection) kubeconfigFiles() []string {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	return rules.GetLoadingPrecedence()
}

func (c *connection) openProvider(ctx context.Context) (*setup.Workspace, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	return setup.OpenProvider(ctx, config, c.progress)
}

func withAdvice(err error) error {
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w\nThe server does not accept the kubeconfig's credentials: renew them", err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w\nThis command needs an admin's kubeconfig for each workspace and cluster that it is given", err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w\nIt is safe to run the command again, with a longer --timeout if need be", err)
	}
	return err
}

func parsePaths(flag string, texts []string) ([]logicalcluster.Path, error) {
	paths := make([]logicalcluster.Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = parsePath(flag, text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func parsePath(flag, text string) (logicalcluster.Path, error) {
	path := logicalcluster.NewPath(text)
	if !path.IsValid() || path == logicalcluster.Wildcard {
		return path, fmt.Errorf("%s: %q is not a workspace's path: write it in full and in lower case, such as root:landfall", flag, text)
	}
	return path, nil
}
