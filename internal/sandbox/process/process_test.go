package process_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

func TestRestartKeepsPortsAndAppendsToTheLog(t *testing.T) {
	group := newGroup(t)
	server := launch(t, group, spec("web", "server"))
	wantError(t, server.Start(), "already running")

	server.Kill()
	must(t, server.Start())
	must(t, server.WaitReady(t.Context()))
	server.Stop()
	must(t, group.Err())
	must(t, server.StartWith(append(server.Args(), "--more")))
	must(t, server.WaitReady(t.Context()))

	want := "starting as server []\nstarting as server []\nstarting as server [--more]\n"
	if got := readFile(t, server.LogFile()); got != want {
		t.Errorf("the log is %q, want %q", got, want)
	}
	if got := readFile(t, group.Path("web.pid")); got != fmt.Sprintln(server.PID()) {
		t.Errorf("the pid file holds %q, want %d", got, server.PID())
	}
}

func TestDeathAtStartShowsTheLog(t *testing.T) {
	_, err := newGroup(t).Launch(t.Context(), spec("web", "crasher", "--bad"))
	wantError(t, err, "web died (exit status 3)", "web.log", "unknown flag [--bad]")
}

func TestLaterDeathCancelsGuardedWork(t *testing.T) {
	group := newGroup(t)
	server := launch(t, group, spec("web", "server"))
	err := group.Guard(t.Context(), func(ctx context.Context) error {
		_ = server.Signal(syscall.SIGKILL)
		<-ctx.Done()
		return ctx.Err()
	})
	wantError(t, err, "web died (signal: killed)", "starting as server")

	must(t, server.Start())
	must(t, group.Err())
}

// squatted takes a server's port, between its choice and its use, so many times.
func squatted(t *testing.T, times int) process.Spec {
	server := spec("web", "server")
	args := server.Args
	server.Args = func(ports []int) []string {
		if times--; times >= 0 {
			listener, err := net.Listen("tcp", process.Address(ports[0]))
			must(t, err)
			t.Cleanup(func() { _ = listener.Close() })
		}
		return args(ports)
	}
	return server
}

func TestTakenPort(t *testing.T) {
	group := newGroup(t)
	_, err := group.Launch(t.Context(), squatted(t, 3))
	wantError(t, err, "web found its port taken 3 times", "address already in use")

	launch(t, group, squatted(t, 2))
	awaitRunning(t, group.Path(), "web")
}

func TestCancelledLaunchLeavesNoProcess(t *testing.T) {
	group := newGroup(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pid int
	server := spec("web", "server")
	server.Ready = func(context.Context, []int) error {
		_, err := fmt.Sscan(readFile(t, group.Path("web.pid")), &pid)
		must(t, err)
		cancel()
		return errors.New("not yet")
	}
	if _, err := group.Launch(ctx, server); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("process %d is left: %v", pid, err)
	}
}

func TestChildOutlivesTheThreadThatAskedForIt(t *testing.T) {
	group := newGroup(t)
	server := launch(t, group, spec("web", "server"))
	// Go may be on its main thread the first time, and never ends that one.
	for range 3 {
		server.Kill()
		started := make(chan error)
		go func() {
			runtime.LockOSThread() // Returning now ends the thread.
			started <- server.Start()
		}()
		must(t, <-started)
		must(t, server.WaitReady(t.Context()))
	}
}

func TestAttachedChildDiesWithItsParent(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a parent-death signal")
	}
	dir := t.TempDir()
	parent := launch(t, newGroup(t), spec("parent", "attached-parent", dir))
	awaitRunning(t, dir, "child")
	parent.Kill()
	awaitRunning(t, dir)
}

func TestAwaitSaysWhatItLastSaw(t *testing.T) {
	err := process.Await(t.Context(), "the bus", time.Millisecond, func(context.Context) error { return errors.New("it is late") })
	wantError(t, err, "waiting for the bus", "it is late")
}
