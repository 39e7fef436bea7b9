// Package filelock excludes other processes. The kernel drops a lock when its
// holder dies, so none is ever stale.
package filelock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// ErrHeld means that someone else has the lock.
var ErrHeld = errors.New("the lock is held")

// Try takes the lock at path, creating the file, or returns ErrHeld.
func Try(path string) (release func(), err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrHeld
		}
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() {
		// Closing is not enough while a forked child has yet to exec.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}, nil
}

// Acquire takes the lock at path, and calls waiting once if it must wait.
func Acquire(ctx context.Context, path string, waiting func()) (release func(), err error) {
	for first := true; ; first = false {
		release, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return release, err
		}
		if first {
			waiting()
		}
		// A blocking flock could not be cancelled.
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
