//go:build unix

package source

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes cancellation end git's transport helper as well as git. The signal is
// SIGTERM, so that git can remove its temporary files first.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error {
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	}
}
