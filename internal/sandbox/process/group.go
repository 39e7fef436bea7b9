package process

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Mode says whether a Group's processes outlive the one that starts them.
type Mode int

const (
	// Attached processes die with their parent, however it ends (on Linux).
	Attached Mode = iota
	// Detached processes run on, independently, until StopAll.
	Detached
)

const (
	portAttempts = 3
	// teardownGrace is short because the servers' data is of no further use.
	teardownGrace = 3 * time.Second
)

// Group is the processes of one directory. It is safe for concurrent use.
type Group struct {
	dir     string
	mode    Mode
	release func()

	mu        sync.Mutex
	names     map[string]bool
	processes []*Process
	stopped   bool
}

// NewGroup takes over dir, which must be missing, empty or left by an earlier
// Group. If that one still runs, the error is ErrInUse.
func NewGroup(dir string, mode Mode) (*Group, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	release, err := claim(dir)
	if err != nil {
		return nil, err
	}
	return &Group{dir: dir, mode: mode, release: sync.OnceFunc(release), names: map[string]bool{}}, nil
}

// Path returns an absolute path in the Group's directory.
func (g *Group) Path(elements ...string) string {
	return filepath.Join(g.dir, filepath.Join(elements...))
}

// Launch starts a server on free ports and waits until it is ready. On failure
// it leaves nothing running.
func (g *Group) Launch(ctx context.Context, spec Spec) (*Process, error) {
	if err := g.reserve(spec.Name); err != nil {
		return nil, err
	}
	launched, err := g.launch(ctx, spec)

	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil && g.stopped {
		launched.Kill()
		err = fmt.Errorf("starting %s: the sandbox was stopped", spec.Name)
	}
	if err != nil {
		delete(g.names, spec.Name)
		return nil, err
	}
	g.processes = append(g.processes, launched)
	return launched, nil
}

func (g *Group) reserve(name string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.names[name] {
		return fmt.Errorf("%s already has a process named %s", g.dir, name)
	}
	g.names[name] = true
	return nil
}

// launch retries, because anyone can take a free port before the server binds it.
func (g *Group) launch(ctx context.Context, spec Spec) (*Process, error) {
	for attempt := 1; ; attempt++ {
		ports, err := FreePorts(spec.Ports)
		if err != nil {
			return nil, fmt.Errorf("starting %s: %w", spec.Name, err)
		}
		p := &Process{spec: spec, ports: ports, files: files{dir: g.dir, name: spec.Name}, mode: g.mode}
		if err := p.StartWith(spec.Args(ports)); err != nil {
			return nil, err
		}
		if err = p.WaitReady(ctx); err == nil {
			return p, nil
		}
		portTaken := p.Err() != nil && strings.Contains(p.current().output(), syscall.EADDRINUSE.Error())
		p.Kill()
		if !portTaken {
			return nil, err
		}
		if attempt == portAttempts {
			return nil, fmt.Errorf("%s found its port taken %d times, last among %v: %w", spec.Name, attempt, ports, err)
		}
	}
}

// Err reports the processes that have died and were not stopped or started since.
func (g *Group) Err() error {
	g.mu.Lock()
	processes := slices.Clone(g.processes)
	g.mu.Unlock()
	var deaths []error
	for _, p := range processes {
		deaths = append(deaths, p.Err())
	}
	return errors.Join(deaths...)
}

// Stop stops every process, and frees the directory for another Group.
func (g *Group) Stop() {
	g.mu.Lock()
	g.stopped = true
	processes := slices.Clone(g.processes)
	g.mu.Unlock()
	var stops sync.WaitGroup
	for _, p := range processes {
		stops.Go(func() { p.end(syscall.SIGTERM, teardownGrace) })
	}
	stops.Wait()
	g.release()
}
