package process_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

func TestDetachedGroupHoldsItsDirectoryUntilStopAll(t *testing.T) {
	dir := t.TempDir()
	t.Cleanup(func() { _ = process.StopAll(context.Background(), dir) })
	parent := launch(t, newGroup(t), spec("parent", "detached-parent", dir))
	if _, err := process.NewGroup(dir, process.Attached); !errors.Is(err, process.ErrInUse) {
		t.Fatalf("while the parent lives: got %v, want ErrInUse", err)
	}

	parent.Kill()
	_, err := process.NewGroup(dir, process.Attached)
	wantError(t, err, "already running", "(child)")

	must(t, process.StopAll(t.Context(), dir))
	must(t, process.StopAll(t.Context(), dir))
	log := filepath.Join(dir, "child.log")
	if readFile(t, log) == "" {
		t.Error("StopAll emptied the log")
	}
	group, err := process.NewGroup(dir, process.Attached)
	must(t, err)
	defer group.Stop()
	if _, err := os.Stat(log); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the new group kept the old log: %v", err)
	}
}

func TestStopAllEndsSuspendedAndStubbornProcesses(t *testing.T) {
	group := newGroup(t)
	suspended := launch(t, group, spec("suspended", "server"))
	stubborn := launch(t, group, spec("stubborn", "stubborn"))
	must(t, suspended.Signal(syscall.SIGSTOP))

	must(t, process.StopAll(t.Context(), group.Path()))
	wantError(t, suspended.WaitReady(t.Context()), "signal: terminated")
	wantError(t, stubborn.WaitReady(t.Context()), "signal: killed")
}

func TestStopAllSparesAReusedPID(t *testing.T) {
	group := newGroup(t)
	launch(t, group, spec("web", "server"))
	bystander := launch(t, newGroup(t), spec("web", "server"))
	must(t, os.WriteFile(group.Path("web.pid"), fmt.Appendln(nil, bystander.PID()), 0o600))

	must(t, process.StopAll(t.Context(), group.Path()))
	must(t, bystander.WaitReady(t.Context()))
	if _, err := os.Stat(group.Path("web.pid")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the stale pid file is left: %v", err)
	}
}

func TestSomeoneElsesDirectoryIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "notes.pid")
	must(t, os.WriteFile(path, []byte("mine"), 0o600))

	_, err := process.NewGroup(dir, process.Attached)
	wantError(t, err, "neither empty nor a sandbox's directory")
	must(t, process.StopAll(t.Context(), dir))
	if got := readFile(t, path); got != "mine" {
		t.Errorf("the file holds %q", got)
	}
}
