package workers

import (
	"fmt"
	"sync"
)

// Start makes a call beside its caller, and returns a function that waits for the result.
// A panic ends no more than it would within the pass: the call fails.
func Start[T any](call func() (T, error)) (wait func() (T, error)) {
	var result T
	var err error
	var running sync.WaitGroup
	running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
		}()
		result, err = call()
	})
	return func() (T, error) {
		running.Wait()
		return result, err
	}
}
