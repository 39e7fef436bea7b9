// Command syncer is an example of another syncer. Its "cluster" is a directory, in
// which each ConfigMap becomes a file. README.md has the protocol that it follows.
//
// It polls, to stay short. A syncer for real loads would watch.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	var (
		flags      = flag.NewFlagSet("syncer", flag.ExitOnError)
		kubeconfig = flags.String("kubeconfig", "", `the file that "landfall join --syncer-kubeconfig" wrote`)
		target     = flags.String("target", "", "name of the SyncTarget")
		export     = flags.String("export", "", "name of the target's APIExport, landfall-target-NAME-HASH")
		dir        = flags.String("dir", "", "an existing directory, all of which is this syncer's")
		interval   = flags.Duration("interval", 2*time.Second, "time between passes")
	)
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if *kubeconfig == "" || *target == "" || *export == "" || *dir == "" || *interval <= 0 {
		return errors.New("give --kubeconfig, --target, --export and --dir; --interval must be positive")
	}
	config, err := clientcmd.BuildConfigFromFlags("", *kubeconfig)
	if err != nil {
		return err
	}
	// Through a Root, no name that a tenant chooses can lead out of the directory.
	root, err := os.OpenRoot(*dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	s, err := newSyncer(config, *target, *export, files{root})
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// Heartbeats have their own loop, so that a slow pass does not look like silence.
	go repeat(ctx, min(*interval, 10*time.Second), s.heartbeat)
	repeat(ctx, *interval, s.pass)
	return nil
}

// repeat needs no handling of errors, since each step starts from what it reads.
func repeat(ctx context.Context, interval time.Duration, step func(context.Context) error) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := step(ctx); err != nil && ctx.Err() == nil {
			slog.Error("Will try again", "error", err)
		}
	}, interval)
}
