package process

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// attachedAttributes keeps a terminal's Ctrl-C from the child, whose exit would
// otherwise be reported as a death. The parent stops it, or takes it along.
func attachedAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// commandLine is empty for a process that is gone, or has exited unreaped.
func commandLine(pid int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.ReplaceAll(string(line), "\x00", " ")
}
