// Package outage tells short outages, which must change nothing, from long ones.
package outage

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Tracker remembers since when each of some things has been failing. The zero
// Tracker is empty. It is safe for concurrent use.
type Tracker[K cmp.Ordered] struct {
	mu sync.Mutex
	// since is zero for a key that has been reported.
	since map[K]time.Time
}

// Update says which keys are failing now. All others have recovered.
func (t *Tracker[K]) Update(failing []K, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	next := make(map[K]time.Time, len(failing))
	for _, key := range failing {
		since, known := t.since[key]
		if !known {
			since = now
		}
		next[key] = since
	}
	t.since = next
}

// Lasting returns, in order, the keys that have been reported or have failed for
// patience. Time before from does not count.
func (t *Tracker[K]) Lasting(patience time.Duration, from, now time.Time) []K {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.since)), func(key K) bool {
		since := t.since[key]
		return !since.IsZero() && min(now.Sub(since), now.Sub(from)) < patience
	})
}

// Reported makes keys lasting until they recover, so that a report is not taken back early.
func (t *Tracker[K]) Reported(keys []K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.since == nil {
		t.since = map[K]time.Time{}
	}
	for _, key := range keys {
		t.since[key] = time.Time{}
	}
}

// Failing reports whether a key was failing at the last Update.
func (t *Tracker[K]) Failing(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, failing := t.since[key]
	return failing
}
