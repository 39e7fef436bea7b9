// Command kubectl-placement is the tenant's kubectl plugin.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/landfall-project/landfall/internal/cli/plugin"
)

func main() {
	// The plugin reports every error itself; client-go's log would repeat it unfiltered.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt must end a read of standard input, which ignores ctx.
	context.AfterFunc(ctx, stop)
	os.Exit(plugin.Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
