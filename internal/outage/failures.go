package outage

import (
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Failures holds the keys whose last pass has failed. The zero Failures is empty.
// It is safe for concurrent use.
type Failures[K comparable] struct {
	mu   sync.Mutex
	keys map[K]struct{}
}

// Note takes the result of a pass. Losing a race is no failure.
func (f *Failures[K]) Note(key K, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		delete(f.keys, key)
		return
	}
	if f.keys == nil {
		f.keys = map[K]struct{}{}
	}
	f.keys[key] = struct{}{}
}

// Keys returns the failing keys, in no order.
func (f *Failures[K]) Keys() []K {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.keys))
}
