package process_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// standInVariable turns the test binary into a server. Its arguments are a role,
// a port and, for a parent, a directory.
const standInVariable = "SANDBOX_STAND_IN"

func TestMain(m *testing.M) {
	if os.Getenv(standInVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Println(standIn(os.Args[1], os.Args[2], os.Args[3:]))
	os.Exit(3)
}

func standIn(role, port string, rest []string) error {
	fmt.Println("starting as", role, rest)
	switch role {
	case "crasher":
		return fmt.Errorf("unknown flag %v", rest)
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
	case "attached-parent", "detached-parent":
		mode := map[string]process.Mode{"attached-parent": process.Attached, "detached-parent": process.Detached}[role]
		group, err := process.NewGroup(rest[0], mode)
		if err != nil {
			return err
		}
		if _, err := group.Launch(context.Background(), spec("child", "server")); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(process.Loopback, port))
	if err != nil {
		return err
	}
	for {
		connection, err := listener.Accept()
		if err != nil {
			return err
		}
		_, _ = connection.Write([]byte{1})
		_ = connection.Close()
	}
}

func spec(name, role string, rest ...string) process.Spec {
	self, _ := os.Executable()
	return process.Spec{
		Name:  name,
		Path:  self,
		Env:   []string{standInVariable + "=1"},
		Ports: 1,
		Args:  func(ports []int) []string { return append([]string{role, strconv.Itoa(ports[0])}, rest...) },
		Ready: func(_ context.Context, ports []int) error {
			connection, err := net.Dial("tcp", process.Address(ports[0]))
			if err != nil {
				return err
			}
			defer func() { _ = connection.Close() }()
			_ = connection.SetDeadline(time.Now().Add(200 * time.Millisecond))
			_, err = connection.Read(make([]byte, 1))
			return err
		},
	}
}

func newGroup(t *testing.T) *process.Group {
	t.Helper()
	group, err := process.NewGroup(t.TempDir(), process.Attached)
	must(t, err)
	t.Cleanup(group.Stop)
	return group
}

func launch(t *testing.T, group *process.Group, spec process.Spec) *process.Process {
	t.Helper()
	launched, err := group.Launch(t.Context(), spec)
	must(t, err)
	return launched
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got the error %v, want one with %q", err, text)
		}
	}
}

func awaitRunning(t *testing.T, dir string, want ...string) {
	t.Helper()
	must(t, process.Await(t.Context(), fmt.Sprint("only ", want, " to run"), 30*time.Second, func(context.Context) error {
		got, err := process.Running(dir)
		if err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("running: %v", got)
		}
		return err
	}))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
