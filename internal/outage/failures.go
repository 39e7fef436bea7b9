package outage

import (
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Failures holds the keys whose last pass has failed. The zero Failures is empty.
// It is safe for concurrent use.
type Failures[K comparable] struct {
	keys sync.Map
}

// Note takes the result of a pass. Losing a race is no failure.
func (f *Failures[K]) Note(key K, err error) {
	if err == nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		f.keys.Delete(key)
	} else {
		f.keys.Store(key, nil)
	}
}

// Keys returns the failing keys, in no order.
func (f *Failures[K]) Keys() (keys []K) {
	for key := range f.keys.Range {
		keys = append(keys, key.(K))
	}
	return keys
}
