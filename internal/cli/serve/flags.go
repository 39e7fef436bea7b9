// Package serve holds the two commands that run until stopped: hub and syncer.
package serve

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/daemon"
)

// common holds the flags of both commands.
type common struct {
	kubeconfig    string
	listenAddress string
	pprofAddress  string
	leaderElect   bool
	jsonLogs      bool
	debug         bool
}

func (c *common) addTo(flags *pflag.FlagSet, writtenBy string) {
	flags.StringVar(&c.kubeconfig, "kubeconfig", "", "kubeconfig for the provider workspace, as written by "+writtenBy+"; reloaded when it changes")
	flags.StringVar(&c.listenAddress, "listen-address", "", "address at which to serve /healthz, /readyz and /metrics, such as :8080")
	flags.StringVar(&c.pprofAddress, "pprof-address", "", "address at which to serve /debug/pprof/, without authentication, such as 127.0.0.1:6060")
	flags.BoolVar(&c.leaderElect, "leader-elect", false, "work only while holding a lease in kcp; needed for more than one replica")
	flags.BoolVar(&c.jsonLogs, "log-json", false, "log in JSON")
	flags.BoolVar(&c.debug, "debug", false, "log more")
}

// daemon returns a Daemon as far as these flags describe it.
func (c *common) daemon(name, writtenBy string) *daemon.Daemon {
	return &daemon.Daemon{Name: name, Kubeconfigs: []string{c.kubeconfig}, WrittenBy: writtenBy, ListenAddress: c.listenAddress, PprofAddress: c.pprofAddress}
}

// logging has no level at which client-go would log bodies, and so Secrets.
func (c *common) logging(command *cobra.Command) context.Context {
	options := &slog.HandlerOptions{}
	if c.debug {
		options.Level = slog.Level(-1)
	}
	var handler slog.Handler = slog.NewTextHandler(command.ErrOrStderr(), options)
	if c.jsonLogs {
		handler = slog.NewJSONHandler(command.ErrOrStderr(), options)
	}
	logger := logr.FromSlogHandler(handler)
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return log.IntoContext(command.Context(), logger)
}

// atLeast checks a flag. The controllers would take zero for their default.
func atLeast[T int | int64 | time.Duration](flag string, value, least T) error {
	if value < least {
		return fmt.Errorf("--%s is %v, and must be at least %v", flag, value, least)
	}
	return nil
}
