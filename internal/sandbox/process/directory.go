package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall-project/landfall/internal/sandbox/filelock"
)

// lockName also marks a directory as a Group's, and so as safe to empty.
const lockName = ".landfall-sandbox"

// ErrInUse means that another Group is starting or running in a directory.
var ErrInUse = errors.New("a sandbox is already running")

// claim locks a directory and removes what an earlier Group left in it.
func claim(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, isLock) {
		return nil, fmt.Errorf("%s is neither empty nor a sandbox's directory: empty it, or choose another", dir)
	}
	release, err = filelock.Try(filepath.Join(dir, lockName))
	if errors.Is(err, filelock.ErrHeld) {
		return nil, fmt.Errorf("%w or starting in %s", ErrInUse, dir)
	}
	if err != nil {
		return nil, err
	}
	if err := reset(dir); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func isLock(entry os.DirEntry) bool { return entry.Name() == lockName }

func reset(dir string) error {
	running, err := Running(dir)
	if err != nil {
		return err
	}
	if len(running) > 0 {
		return fmt.Errorf("%w in %s (%s)", ErrInUse, dir, strings.Join(running, ", "))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range slices.DeleteFunc(entries, isLock) {
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// Running names the live processes of a directory, whoever started them.
func Running(dir string) ([]string, error) {
	all, err := recorded(dir)
	var names []string
	for _, paths := range all {
		if _, alive := paths.livePID(); alive {
			names = append(names, paths.name)
		}
	}
	return names, err
}

// StopAll stops the processes of a directory, and keeps their logs. A pid that
// has passed to another process is left alone.
func StopAll(ctx context.Context, dir string) error {
	all, err := recorded(dir)
	if err != nil {
		return err
	}
	var stops errgroup.Group
	for _, paths := range all {
		stops.Go(func() error {
			if terminate(ctx, paths, syscall.SIGTERM, teardownGrace) != nil {
				if err := terminate(ctx, paths, syscall.SIGKILL, time.Minute); err != nil {
					return err
				}
			}
			paths.forget()
			return nil
		})
	}
	return stops.Wait()
}

func terminate(ctx context.Context, paths files, signal syscall.Signal, timeout time.Duration) error {
	pid, alive := paths.livePID()
	if !alive {
		return nil
	}
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stopping %s: %w", paths.name, err)
	}
	_ = syscall.Kill(pid, syscall.SIGCONT)
	return Await(ctx, paths.name+" to exit", timeout, func(context.Context) error {
		if _, alive := paths.livePID(); alive {
			return fmt.Errorf("process %d is running", pid)
		}
		return nil
	})
}
