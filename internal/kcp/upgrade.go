package kcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	// A kcp that starts on older data gains its features one by one, so a look at
	// each reconnection would not be enough.
	featuresPoll = 5 * time.Second
	restartDelay = time.Second
)

var errFeaturesChanged = errors.New("kcp's features have changed")

// Work is a hub or a syncer that is ready to run. It returns when its context ends.
type Work func(context.Context) error

// RunAcrossUpgrades connects to kcp, calls start, and runs the Work. Whenever kcp's
// features change it ends that Work and does it all again. It returns the error
// of the first start or of any Work. Later starts are tried until they succeed,
// since kcp refuses good requests while it starts.
func RunAcrossUpgrades(ctx context.Context, config *rest.Config, start func(context.Context, *Client) (Work, error)) error {
	logger := log.FromContext(ctx)
	for first := true; ; first = false {
		var work Work
		c, err := Connect(ctx, config)
		if err == nil {
			work, err = start(ctx, c)
		}
		switch {
		case err == nil:
			if changed, err := c.runWhileFeaturesHold(ctx, work); !changed {
				return err
			}
			logger.Info("kcp has been upgraded; starting afresh")
		case first:
			return err
		default:
			logger.Info("Cannot run; trying again", "error", err.Error())
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartDelay):
		}
	}
}

func (c *Client) runWhileFeaturesHold(ctx context.Context, work Work) (changed bool, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if now, err := c.DiscoverFeatures(ctx); err == nil && now != c.Features {
				stop(errFeaturesChanged)
			}
		}, featuresPoll)
	})
	err = work(ctx)
	stop(nil)
	polling.Wait()
	return err == nil && errors.Is(context.Cause(ctx), errFeaturesChanged), err
}
