// Package process runs servers as child processes, each with a log and a pid file.
package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	stopGrace    = 10 * time.Second
	readyTimeout = 5 * time.Minute
)

// Spec describes a server.
type Spec struct {
	// Name is unique in a Group, and names the log and the pid file.
	Name string
	// Path is the program.
	Path string
	// Env is added to this process's environment.
	Env []string
	// Ports is how many free ports the server needs.
	Ports int
	// Args returns the arguments. They tell the process from a later one with
	// its pid, so they must hold a port or a path in the Group's directory.
	Args func(ports []int) []string
	// Ready returns nil if the server serves. Without it, running is enough.
	Ready func(ctx context.Context, ports []int) error
}

// Process is a server that can be stopped and started again on the same ports.
type Process struct {
	spec  Spec
	ports []int
	files files
	mode  Mode

	mu   sync.Mutex
	args []string
	// run is nil when the process is meant to be down.
	run *run
}

// Name returns the Spec's name.
func (p *Process) Name() string { return p.spec.Name }

// Ports returns the ports chosen for the process.
func (p *Process) Ports() []int { return slices.Clone(p.ports) }

// LogFile returns the path of the log, to which every run appends.
func (p *Process) LogFile() string { return p.files.log() }

// Args returns the arguments of the latest run.
func (p *Process) Args() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.args)
}

// PID returns the process's id, or 0 if it is not running.
func (p *Process) PID() int {
	if current := p.current(); current != nil && !current.ended() {
		return current.child.Pid
	}
	return 0
}

// Err says how the process died, with the end of its log. It is nil while the
// process runs, and after Stop or Kill.
func (p *Process) Err() error {
	if current := p.current(); current != nil && current.ended() {
		return current.death
	}
	return nil
}

// Start starts the process again with the same arguments. It does not wait for
// readiness, since what the server depends on may be down: see WaitReady.
func (p *Process) Start() error { return p.StartWith(p.Args()) }

// StartWith is Start with other arguments, which later starts keep.
func (p *Process) StartWith(args []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != nil && !p.run.ended() {
		return fmt.Errorf("%s is already running", p.Name())
	}
	started, err := spawn(p.spec, args, p.files, p.mode)
	if err != nil {
		return fmt.Errorf("starting %s: %w", p.Name(), err)
	}
	p.args, p.run = slices.Clone(args), started
	return nil
}

// StartProgram is Start with another program, which later starts keep.
func (p *Process) StartProgram(path string) error {
	p.mu.Lock()
	p.spec.Path = path
	p.mu.Unlock()
	return p.Start()
}

// WaitReady returns when the server serves, or at once if it dies.
func (p *Process) WaitReady(ctx context.Context) error {
	current := p.current()
	if current == nil {
		return fmt.Errorf("%s is stopped", p.Name())
	}
	err := Await(ctx, p.Name()+" to be ready", readyTimeout, func(ctx context.Context) error {
		var err error
		if p.spec.Ready != nil {
			err = p.spec.Ready(ctx, p.ports)
		}
		if current.ended() {
			return Final(current.death)
		}
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w\n%s", err, current.logTail())
	}
	return err
}

// Signal sends a signal, such as SIGSTOP or SIGCONT.
func (p *Process) Signal(signal os.Signal) error {
	current := p.current()
	if current == nil {
		return fmt.Errorf("%s is stopped", p.Name())
	}
	return current.child.Signal(signal)
}

// Stop asks the process to exit, kills it if it lingers, and waits until it is gone.
func (p *Process) Stop() { p.end(syscall.SIGTERM, stopGrace) }

// Kill ends the process with SIGKILL, and waits until it is gone.
func (p *Process) Kill() { p.end(syscall.SIGKILL, stopGrace) }

func (p *Process) end(signal syscall.Signal, grace time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == nil {
		return
	}
	p.run.end(signal, grace)
	p.run = nil
	p.files.forget()
}

func (p *Process) current() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.run
}
