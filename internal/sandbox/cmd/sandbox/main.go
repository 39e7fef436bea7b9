// Command sandbox runs Landfall on real servers on this machine. The Makefile is
// its usual caller.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitInterrupted is what a shell reports for Ctrl-C.
const exitInterrupted = 130

func main() { os.Exit(run()) }

func run() int {
	// Signals stay caught until the end, so a second Ctrl-C cannot cut the cleanup short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Dying of a closed standard output would abandon half a sandbox.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := &cobra.Command{
		Use:               "sandbox",
		Short:             "Run Landfall on real servers on this machine",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(upCommand(), downCommand(), kcpCommand(), demoCommand(), serversCommand(), toolCommand(), releasesCommand(), apidiffCommand())
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "sandbox: interrupted")
		return exitInterrupted
	default:
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		return 1
	}
}
