// Command bench measures Landfall on real servers, beside a bare client that makes
// only the calls that no design can avoid. README.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

func main() {
	o, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err == nil {
		err = run(o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// Every process runs on Go's defaults. Under a memory limit, kcp would slow down as
	// its heap grows, and so favour whatever is measured first.
	if err := errors.Join(os.Setenv("GOGC", "100"), os.Setenv("GOMEMLIMIT", "off")); err != nil {
		return err
	}
	r, err := newReport(o.sizes)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "landfall-bench-")
	if err != nil {
		return err
	}
	group, err := process.NewGroup(dir, process.Attached)
	if err != nil {
		return err
	}
	b := &bench{options: o, group: group, report: r}
	err = group.Guard(ctx, b.run)
	b.stop()

	// A run takes minutes, so what it measured before a failure is worth having.
	if err = errors.Join(err, r.publish(os.Stdout, o)); err != nil {
		return fmt.Errorf("%w\nThe servers' logs are in %s", err, dir)
	}
	if o.keep {
		fmt.Fprintln(os.Stderr, "The servers' logs are in", dir)
		return nil
	}
	return os.RemoveAll(dir)
}
