// Package roster runs one task for each of a changing set of keys, such as a
// mirror for each kind or a set of mirrors for each shard.
package roster

import (
	"context"
	"slices"
	"sync"
)

// Runner works until its context ends.
type Runner interface {
	Run(context.Context)
}

// Roster holds running members by key. The zero Roster is empty. Get and All may
// be called at any time, also by members; calls of Set must not overlap.
type Roster[K comparable, V Runner] struct {
	mu      sync.RWMutex
	members map[K]member[V]
}

type member[V Runner] struct {
	value V
	stop  func()
}

// Set starts a member under ctx for each key that has none, and stops the members
// of other keys. It returns those once they have ended.
func (r *Roster[K, V]) Set(ctx context.Context, keys []K, create func(K) V) (stopped []V) {
	var leaving []member[V]
	r.mu.Lock()
	for key, m := range r.members {
		if !slices.Contains(keys, key) {
			leaving = append(leaving, m)
			delete(r.members, key)
		}
	}
	r.mu.Unlock()
	for _, m := range leaving {
		m.stop()
		stopped = append(stopped, m.value)
	}

	for _, key := range keys {
		if _, running := r.Get(key); !running {
			r.start(ctx, key, create(key))
		}
	}
	return stopped
}

func (r *Roster[K, V]) start(ctx context.Context, key K, value V) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members == nil {
		r.members = map[K]member[V]{}
	}
	r.members[key] = member[V]{value, func() { cancel(); running.Wait() }}
	running.Go(func() { value.Run(ctx) })
}

// Stop ends every member.
func (r *Roster[K, V]) Stop() { r.Set(context.Background(), nil, nil) }

// Get returns the member of a key.
func (r *Roster[K, V]) Get(key K) (V, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	m, found := r.members[key]
	return m.value, found
}

// All returns every member.
func (r *Roster[K, V]) All() map[K]V {
	r.mu.RLock()
	defer r.mu.RUnlock()
	values := make(map[K]V, len(r.members))
	for key, m := range r.members {
		values[key] = m.value
	}
	return values
}

// RunAll runs a fixed set of runners until ctx ends, and waits for them.
func RunAll(ctx context.Context, runners ...Runner) {
	var wg sync.WaitGroup
	for _, runner := range runners {
		wg.Go(func() { runner.Run(ctx) })
	}
	wg.Wait()
}
