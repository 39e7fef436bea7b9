package process

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	pollInterval = 100 * time.Millisecond
	// A long wait polls less often, or it would take the CPU from what it waits for.
	slowestPoll = 500 * time.Millisecond
	// checkTimeout keeps one hung request from using up a whole wait.
	checkTimeout = 15 * time.Second
)

type finalError struct{ error }

// Final marks an error that waiting cannot cure, so that Await returns it at once.
func Final(err error) error { return finalError{err} }

// Await repeats check until it returns nil. If time runs out, the error says what
// was awaited and what check last said.
func Await(ctx context.Context, what string, timeout time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last error
	for interval := pollInterval; ; interval = min(interval*5/4, slowestPoll) {
		attempt, cancelAttempt := context.WithTimeout(ctx, checkTimeout)
		err := check(attempt)
		cancelAttempt()
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		// A check cut short by the deadline says less than the one before it.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return fmt.Errorf("waiting for %s: %w; last: %w", what, ctx.Err(), last)
			}
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(interval):
		}
	}
}

// Guard runs work, and cancels it if a process of the Group dies. The death is
// then the error, since it explains whatever else went wrong.
func (g *Group) Guard(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var err error
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		err = work(ctx)
	}()

	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-finished:
			if death := g.Err(); death != nil {
				return death
			}
			return err
		case <-ticker.C:
			if death := g.Err(); death != nil {
				cancel()
				<-finished
				return death
			}
		}
	}
}
