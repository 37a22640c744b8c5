//go:build unix

package source

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes a cancelled git take its transport helper with it, and
// lets it remove its temporary files first.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
