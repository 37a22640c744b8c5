//go:build unix

package script

import (
	"os/exec"
	"syscall"
)

// inOwnGroup also takes the terminal away, so that a program cannot wait for a person.
func inOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
