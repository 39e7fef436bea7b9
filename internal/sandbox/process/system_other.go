//go:build !linux

package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

// attachedAttributes leaves the child in this process group. With no
// parent-death signal, that is what lets Ctrl-C reach it.
func attachedAttributes() *syscall.SysProcAttr { return nil }

// commandLine holds no arguments for a process that is gone, or has exited unreaped.
func commandLine(pid int) string {
	line, _ := exec.Command("ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid)).Output()
	return string(line)
}
