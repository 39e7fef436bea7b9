package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox/process"
)

// wantLoopbackOnly checks that a server listens on its own ports and no other, on loopback.
func wantLoopbackOnly(t *testing.T, server *process.Process) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	// How /proc/net spells the state LISTEN, 127.0.0.1 and ::1.
	const listening, loopback4, loopback6 = "0A", "0100007F", "00000000000000000000000001000000"

	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", server.PID()))
	must(t, err)
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		open[target] = true
	}
	ports := map[string]bool{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		content, _ := os.ReadFile(table)
		for line := range strings.Lines(string(content)) {
			fields := strings.Fields(line)
			if fields[3] != listening || !open["socket:["+fields[9]+"]"] {
				continue
			}
			host, port, _ := strings.Cut(fields[1], ":")
			ports[port] = true
			if host != loopback4 && host != loopback6 {
				t.Errorf("%s listens on %s", server.Name(), fields[1])
			}
		}
	}
	if len(ports) != len(server.Ports()) {
		t.Errorf("%s listens on %d ports, want %v", server.Name(), len(ports), server.Ports())
	}
}
