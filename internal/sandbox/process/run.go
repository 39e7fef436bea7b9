package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	tailLines = 20
	tailBytes = 32 << 10
)

// run is one life of a Process.
type run struct {
	child *os.Process
	log   string
	// logStart is where this run's output begins.
	logStart int64
	done     chan struct{}
	// death may be read once done is closed.
	death error
}

func spawn(spec Spec, args []string, paths files, mode Mode) (*run, error) {
	log, err := os.OpenFile(paths.log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}

	cmd := exec.Command(spec.Path, args...)
	cmd.Dir = paths.dir
	cmd.Env = append(cmd.Environ(), spec.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = attachedAttributes()
	if mode == Detached {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}

	r := &run{log: paths.log(), logStart: logStart, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, and Go
		// may end any thread but one that a live goroutine has locked.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		_ = cmd.Wait() // ProcessState describes a clean exit too.
		r.death = fmt.Errorf("%s died (%s)\n%s", spec.Name, cmd.ProcessState, r.logTail())
		close(r.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	r.child = cmd.Process
	if err := paths.record(r.child.Pid, args); err != nil {
		r.end(syscall.SIGKILL, 0)
		return nil, err
	}
	return r, nil
}

func (r *run) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// end ignores errors from signalling: they mean that the child is already gone.
func (r *run) end(signal syscall.Signal, grace time.Duration) {
	_ = r.child.Signal(signal)
	// A suspended process handles no signal until it is resumed.
	_ = r.child.Signal(syscall.SIGCONT)
	select {
	case <-r.done:
	case <-time.After(grace):
		_ = r.child.Kill()
		<-r.done
	}
}

// output returns the end of what this run has logged.
func (r *run) output() string {
	log, err := os.Open(r.log)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = log.Close() }()
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err.Error()
	}
	end, err := io.ReadAll(io.NewSectionReader(log, max(r.logStart, size-tailBytes), tailBytes))
	if err != nil {
		return err.Error()
	}
	return string(end)
}

func (r *run) logTail() string {
	lines := strings.Split(strings.TrimSpace(r.output()), "\n")
	lines = lines[max(0, len(lines)-tailLines):]
	return fmt.Sprintf("The end of %s:\n    %s", r.log, strings.Join(lines, "\n    "))
}
