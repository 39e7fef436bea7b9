package daily_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/landfall-project/landfall/test/internal/harness"
)

// onTerminal runs the plugin on a new pseudo-terminal, and returns what it printed.
func onTerminal(t *testing.T, noColour string, args ...string) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Check(t, err)
	defer func() { _ = screen.Close() }()
	harness.Check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	harness.Check(t, err)
	terminal, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	harness.Check(t, err)

	cmd := pluginCommand(t, harness.Box.Tenant.Account, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = terminal, terminal, append(cmd.Env, "TERM=xterm", "NO_COLOR="+noColour)
	harness.Check(t, cmd.Start())
	harness.Check(t, terminal.Close())
	printed, _ := io.ReadAll(screen) // It ends with an error, once the plugin has exited.
	_ = cmd.Wait()
	return string(printed)
}

// That a pipe gets no colour is checked at every other run of the plugin.
func TestColourOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	harness.Check(t, harness.Says(onTerminal(t, "", "status"), "\x1b[32mPlacement default\x1b[0m"))
	if plain := onTerminal(t, "1", "status"); strings.Contains(plain, "\x1b") || !strings.Contains(plain, "Placement default") {
		t.Errorf("under NO_COLOR it printed %q", plain)
	}
}
