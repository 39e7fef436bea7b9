// Package cached joins what a cache holds to whether it can be believed, so that
// a cache which is not loaded is never taken for an empty one.
package cached

import "time"

// Value is the result of one read of a cache. It is known, loading or failed. The zero Value is loading.
type Value[T any] struct {
	value T
	state State
}

// State says how far a cache can be trusted.
type State struct {
	// Listed is true once the cache has had the whole resource.
	Listed bool
	// Current is true while a watch keeps it up to date.
	Current bool
	// Since is when Current last changed.
	Since time.Time
	// Err is why the last try to become current failed.
	Err error
}

// Loading reports whether the cache's first list has yet to end.
func (s State) Loading() bool { return !s.Listed && s.Err == nil }

// In returns a value that was read in a state.
func In[T any](state State, value T) Value[T] { return Value[T]{value, state} }

// Known returns a value that is current.
func Known[T any](value T) Value[T] { return In(State{Listed: true, Current: true}, value) }

// Get returns the value if it is current.
func (v Value[T]) Get() (value T, known bool) {
	if !v.state.Current {
		return value, false
	}
	return v.value, true
}

// LastKnown returns the value if it has ever been current.
func (v Value[T]) LastKnown() (value T, listed bool) {
	if !v.state.Listed {
		return value, false
	}
	return v.value, true
}

// State returns the state in which the value was read.
func (v Value[T]) State() State { return v.state }

// Map derives a value that is as trustworthy as another.
func Map[T, U any](v Value[T], derive func(T) U) Value[U] { return In(v.state, derive(v.value)) }
