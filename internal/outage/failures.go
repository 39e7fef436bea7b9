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
		f.keys.Store(key, err)
	}
}

// All returns each failing key with its last error.
func (f *Failures[K]) All() map[K]error {
	all := map[K]error{}
	for key, err := range f.keys.Range {
		all[key.(K)] = err.(error)
	}
	return all
}
