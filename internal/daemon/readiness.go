package daemon

import (
	"context"
	"errors"
	"sync/atomic"
)

// readiness is what /readyz answers.
type readiness struct {
	ready   atomic.Bool
	problem atomic.Pointer[error]
}

type readinessKey struct{}

// ReportProblem tells the Daemon whose work runs under ctx why that work cannot be
// done, or with nil that it can. Without a Daemon it does nothing.
func ReportProblem(ctx context.Context, problem error) {
	if r, found := ctx.Value(readinessKey{}).(*readiness); found {
		r.problem.Store(&problem)
	}
}

func (r *readiness) reset() {
	r.ready.Store(false)
	r.problem.Store(nil)
}

func (r *readiness) check() error {
	if problem := r.problem.Load(); problem != nil && *problem != nil {
		return *problem
	}
	if !r.ready.Load() {
		return errors.New("not connected yet")
	}
	return nil
}
