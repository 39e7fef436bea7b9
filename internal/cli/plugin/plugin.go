// Package plugin is "kubectl placement": its commands, flags and exit codes.
//
// Behind status and wait, observe reads a workspace into a snapshot, assess
// decides what it means, and render prints that.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/version"
)

// The exit codes.
const (
	ExitSuccess = 0
	ExitFailure = 1
	ExitTimeout = 2
)

// completionName is the executable that kubectl runs to complete this plugin's arguments.
const completionName = "kubectl_complete-placement"

// reported ends a command that has already printed why.
type reported struct{ code int }

func (r reported) Error() string { return fmt.Sprintf("exit code %d", r.code) }

// Run runs a command line, whose first word is the program's name, and returns the exit code.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	args := append([]string{}, argv[1:]...)
	if strings.TrimSuffix(filepath.Base(argv[0]), ".exe") == completionName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	ctx, stopWatches := context.WithCancel(ctx)
	defer stopWatches()
	root := newRoot(&environment{IOStreams: streams})
	root.SetArgs(args)
	err := root.ExecuteContext(logr.NewContext(ctx, logr.Discard()))
	if err == nil {
		return ExitSuccess
	}
	if done, ok := errors.AsType[reported](err); ok {
		return done.code
	}
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(streams.ErrOut, "error:", render.Clean(err.Error()))
	if fix := fixFor(err); fix != "" {
		fmt.Fprintln(streams.ErrOut, render.Clean(fix))
	}
	if errors.Is(err, errNoAnswer) {
		return ExitTimeout
	}
	return ExitFailure
}

func newRoot(env *environment) *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-placement",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl placement"},
		Short:       "Put a kcp workspace on a cluster, and see what became of its objects",
		Example: `  # Once for each workspace
  kubectl placement bind

  # See where it can run
  kubectl placement locations

  # Ask the cluster before you apply
  kubectl placement check -f app.yaml

  # Deploy, and learn whether the cluster took it
  kubectl apply -f app.yaml && kubectl placement wait -f app.yaml

  # See what fails, and who must act
  kubectl placement status

  # Read why it crashes
  kubectl placement logs deploy/my-app`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetIn(env.In)
	root.SetOut(env.Out)
	root.SetErr(env.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return withFix(err, "See %q.", cmd.CommandPath()+" --help")
	})
	env.addFlags(root.PersistentFlags())
	root.AddCommand(newBind(env), newLocations(env), newStatus(env), newCheck(env), newWait(env), newRetry(env), newLogs(env), newRestart(env), newDelete(env))
	env.completeFlags(root)
	return root
}
