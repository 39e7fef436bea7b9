// Package daemon keeps the hub or a syncer running: it serves probes and metrics,
// takes the lease, and starts afresh when credentials change on disk.
//
// All state is in kcp and on the clusters, so starting afresh is always safe.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/version"
)

const (
	restartDelay = time.Second
	// startPatience is how long the first start may be refused before that is taken
	// for a wrong kubeconfig. kcp can refuse good ones just after it has started.
	startPatience = 15 * time.Second
)

// Daemon describes what to keep running.
type Daemon struct {
	// Name is the user agent, and the name of the lease.
	Name string
	// Kubeconfigs are the paths of the kubeconfigs, kcp's first.
	Kubeconfigs []string
	// WrittenBy is the command that writes the right kubeconfig for kcp.
	WrittenBy string
	// ListenAddress serves /healthz, /readyz and /metrics, unless it is empty.
	ListenAddress string
	// PprofAddress serves /debug/pprof/, unless it is empty.
	PprofAddress string
	// LeaseNamespace, if set, turns leader election on and says where in kcp the lease is.
	LeaseNamespace func(context.Context, *rest.Config) (string, error)
	// Work runs until its context ends, and calls ready once it is of use.
	// From then on it calls ReportProblem.
	Work func(ctx context.Context, configs []*rest.Config, ready func()) error
	// Alongside, if set, runs with kcp's config until its context ends, in a replica that stands by too.
	Alongside func(context.Context, *rest.Config)
	// IsFinal, if set, tells the errors of Work that no fresh start can cure.
	IsFinal func(error) bool

	readiness readiness
	started   atomic.Bool
}

// Run returns when ctx ends, or with an error if that is final or the first start cannot succeed.
func (d *Daemon) Run(ctx context.Context) error {
	if _, err := d.load(); err != nil {
		return err
	}
	stopProbes, err := serve(ctx, d.ListenAddress, d.probesAndMetrics())
	if err != nil {
		return fmt.Errorf("--listen-address: %w", err)
	}
	defer stopProbes()
	stopProfiles, err := serve(ctx, d.PprofAddress, profiles())
	if err != nil {
		return fmt.Errorf("--pprof-address: %w", err)
	}
	defer stopProfiles()

	logger, identity := log.FromContext(ctx), newIdentity()
	logger.Info("Starting", "version", version.String())
	for firstTry := time.Now(); ; {
		err := d.runOnce(ctx, identity)
		d.readiness.reset()
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			continue
		case d.IsFinal != nil && d.IsFinal(err):
			return err
		case d.started.Load():
		case !isRefusal(err) || d.kcpIsStarting(ctx):
			firstTry = time.Now()
		case errors.Is(err, kcp.ErrNotKCP) || time.Since(firstTry) > startPatience:
			return fmt.Errorf("%w; is %s the one that %q wrote?", err, strings.TrimSpace("the kubeconfig "+d.Kubeconfigs[0]), d.WrittenBy)
		}
		logger.Info("Cannot run; trying again", "error", err.Error())
		select {
		case <-ctx.Done():
		case <-time.After(restartDelay):
		}
	}
}

func (d *Daemon) load() ([]*rest.Config, error) {
	configs := make([]*rest.Config, len(d.Kubeconfigs))
	for i, path := range d.Kubeconfigs {
		config, err := kubeconfig.Load(path)
		if err != nil {
			return nil, err
		}
		config.UserAgent = d.Name + "/" + version.String()
		configs[i] = config
	}
	return configs, nil
}

// runOnce works until the credentials change, the lease is lost, or the work fails.
func (d *Daemon) runOnce(ctx context.Context, identity string) error {
	before := d.fingerprint()
	configs, err := d.load()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, readinessKey{}, &d.readiness))
	defer cancel()
	go func() {
		defer cancel()
		d.awaitRotation(ctx, before)
	}()

	if d.Alongside != nil {
		go d.Alongside(ctx, configs[0])
	}

	ready := func() { d.readiness.ready.Store(true); d.started.Store(true) }
	work := func(ctx context.Context) error { return d.Work(ctx, configs, ready) }
	if d.LeaseNamespace == nil {
		return work(ctx)
	}
	namespace, err := d.LeaseNamespace(ctx, configs[0])
	if err != nil {
		return err
	}
	ready() // A replica that stands by must not hold up a rolling update.
	return lead(ctx, configs[0], namespace, d.Name, identity, work)
}
