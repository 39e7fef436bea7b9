package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// The test binary stands in for the command and its servers, by the name it is run as.
func TestMain(m *testing.M) {
	switch name := filepath.Base(os.Args[0]); name {
	case "sandbox":
		main()
	case "dying":
		fmt.Println("the disk is full")
		os.Exit(1)
	case binaries.KCP, binaries.Etcd:
		time.Sleep(time.Hour) // A server that never becomes ready.
	default:
		os.Exit(m.Run())
	}
}

type invocation struct {
	*exec.Cmd
	output bytes.Buffer
}

// start runs the command with stand-ins for servers, and the one named kcp as kcp.
func start(t *testing.T, kcp string, args ...string) *invocation {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	bin := t.TempDir()
	for _, name := range append(binaries.Servers(), "sandbox", "dying") {
		must(t, os.Symlink(self, filepath.Join(bin, name)))
	}
	i := &invocation{Cmd: exec.CommandContext(t.Context(), filepath.Join(bin, "sandbox"), args...)}
	i.Env = append(os.Environ(), binaries.KCPVariable+"="+filepath.Join(bin, kcp), binaries.AssetsVariable+"="+bin)
	i.Stdout, i.Stderr = &i.output, &i.output
	must(t, i.Start())
	return i
}

func (i *invocation) wantExit(t *testing.T, code int, texts ...string) {
	t.Helper()
	_ = i.Wait()
	for _, text := range texts {
		if i.ProcessState.ExitCode() != code || !strings.Contains(i.output.String(), text) {
			t.Fatalf("%v: %s, want %d and %q in:\n%s", i.Args[1:], i.ProcessState, code, text, &i.output)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sandboxDir(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() { _ = process.StopAll(context.Background(), dir) })
	return dir
}

// awaitServers returns the pids of the servers that up starts first.
func awaitServers(t *testing.T, dir string) []int {
	t.Helper()
	pids := make([]int, 3)
	for i, name := range []string{"kcp", "etcd-east", "etcd-west"} {
		must(t, process.Await(t.Context(), name, time.Minute, func(context.Context) error {
			content, _ := os.ReadFile(filepath.Join(dir, name+".pid"))
			_, err := fmt.Sscan(string(content), &pids[i])
			return err
		}))
	}
	return pids
}

func wantGone(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("process %d is left: %v", pid, err)
		}
	}
}

func TestSecondUpIsRefusedAndInterruptLeavesNoProcess(t *testing.T) {
	dir := sandboxDir(t)
	first := start(t, binaries.KCP, "up", "--dir", dir)
	pids := awaitServers(t, dir)
	start(t, binaries.KCP, "up", "--dir", dir).wantExit(t, 1, "already running", "sandbox down --dir")

	must(t, first.Process.Signal(os.Interrupt))
	first.wantExit(t, exitInterrupted, "interrupted")
	wantGone(t, pids)
}

func TestKilledServerStopsUp(t *testing.T) {
	dir := sandboxDir(t)
	up := start(t, binaries.KCP, "up", "--dir", dir)
	pids := awaitServers(t, dir)
	must(t, syscall.Kill(pids[1], syscall.SIGKILL))
	up.wantExit(t, 1, "etcd-east died (signal: killed)")
	wantGone(t, pids)
}

func TestFailingServerIsQuoted(t *testing.T) {
	start(t, "dying", "kcp", sandboxDir(t)).wantExit(t, 1, "kcp died", "kcp.log", "the disk is full")
}

func TestWrongKCPBinaryIsNamed(t *testing.T) {
	start(t, "missing", "up", "--dir", sandboxDir(t)).wantExit(t, 1, "KCP_BINARY is wrong")
}

func TestDownCleansUpAfterAKilledUp(t *testing.T) {
	dir := sandboxDir(t)
	start(t, binaries.KCP, "down", "--dir", filepath.Join(dir, "never")).wantExit(t, 0, "Nothing is running")
	up := start(t, binaries.KCP, "up", "--dir", dir)
	awaitServers(t, dir)
	must(t, up.Process.Kill())
	_ = up.Wait()

	start(t, binaries.KCP, "down", "--dir", dir).wantExit(t, 0, "Stopped etcd-east, etcd-west, kcp")
	start(t, binaries.KCP, "down", "--dir", dir).wantExit(t, 0, "Nothing is running")
}
