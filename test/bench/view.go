package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/mirror"
)

// watchInto hands each new version of an object to see, until ctx ends.
func watchInto[O client.Object](ctx context.Context, source mirror.Source, see func(O, time.Time)) {
	mirror.New(mirror.Config[O]{
		Source:  source,
		Convert: func(object client.Object) *O { return new(object.(O)) },
		OnChange: func(_ mirror.Key, _, after *O) {
			if after != nil {
				see(*after, time.Now())
			}
		},
	}).Run(ctx)
}

// view is what one of a tenant's watches last showed, and who waits for more.
type view[T any] struct {
	mu      sync.Mutex
	last    *T
	seen    time.Time
	waiters []waiter[T]
}

type waiter[T any] struct {
	check func(*T) bool
	met   chan time.Time
}

func (v *view[T]) see(value *T, now time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.last, v.seen = value, now
	v.waiters = slices.DeleteFunc(v.waiters, func(w waiter[T]) bool {
		met := w.check(value)
		if met {
			w.met <- now
		}
		return met
	})
}

// expect starts to look for a value, beginning with the one last seen.
func (v *view[T]) expect(t *tenant, check func(*T) bool) expectation {
	v.mu.Lock()
	defer v.mu.Unlock()
	met := make(chan time.Time, 1)
	if v.last != nil && check(v.last) {
		met <- v.seen
	} else {
		v.waiters = append(v.waiters, waiter[T]{check, met})
	}
	return expectation{t, v, met}
}

func (v *view[T]) String() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	last, _ := json.Marshal(v.last) //nolint:errchkjson // It was decoded from JSON.
	return string(last)
}

// expectation is something that a tenant waits to see.
type expectation struct {
	tenant *tenant
	view   fmt.Stringer
	met    chan time.Time
}

// await returns when the watch delivered it.
func (e expectation) await(ctx context.Context) (time.Time, error) {
	for deadline := time.Now().Add(patience); ctx.Err() == nil && time.Now().Before(deadline); {
		select {
		case at := <-e.met:
			return at, nil
		case <-ctx.Done():
		case <-time.After(time.Second):
			if err := e.tenant.fleet.group.Err(); err != nil {
				return time.Time{}, err
			}
		}
	}
	return time.Time{}, fmt.Errorf("gave up, after at most %v, on %s, which last showed %s", patience, e.tenant.path, e.view)
}

// timings are the samples that one change gives, by name.
type timings map[string]time.Duration

// timeUntil makes a change, and returns how long each of its effects took to show.
func timeUntil(ctx context.Context, effects map[string]expectation, change func() error) (timings, error) {
	started, took := time.Now(), timings{}
	if err := change(); err != nil {
		return nil, err
	}
	for name, effect := range effects {
		shown, err := effect.await(ctx)
		if err != nil {
			return nil, err
		}
		if took[name] = shown.Sub(started); took[name] < 0 {
			return nil, fmt.Errorf("%s: %s showed before its cause", effect.tenant.path, name)
		}
	}
	return took, nil
}
