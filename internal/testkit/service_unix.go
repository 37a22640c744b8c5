//go:build unix

package testkit

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// unprivileged gives a command and its folder to nobody, since PostgreSQL refuses to be root.
func unprivileged(t testing.TB, cmd *exec.Cmd, dir string) {
	const nobody = 65534
	if os.Getuid() == 0 {
		Must(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
