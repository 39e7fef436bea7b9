package daemon

import (
	"context"
	"errors"
	"sync"
)

// readiness is what /readyz answers.
type readiness struct {
	mu      sync.Mutex
	ready   bool
	problem error
}

type readinessKey struct{}

// ReportProblem tells the Daemon whose work runs under ctx why that work cannot be
// done, or with nil that it can. Without a Daemon it does nothing.
func ReportProblem(ctx context.Context, problem error) {
	if r, found := ctx.Value(readinessKey{}).(*readiness); found {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.problem = problem
	}
}

func (r *readiness) setReady() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ready = true
}

func (r *readiness) reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ready, r.problem = false, nil
}

func (r *readiness) check() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.problem == nil && !r.ready {
		return errors.New("not connected yet")
	}
	return r.problem
}
