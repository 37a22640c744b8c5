//go:build unix

package testkit

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// Freeze stops the server with SIGSTOP. It waits for that, since on a busy machine the server's threads
// can go on answering for a while after the signal is sent.
func (s *Service) Freeze() {
	s.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	_, err := syscall.Wait4(s.running.Process.Pid, &status, syscall.WUNTRACED, nil)
	Must(s.t, err)
}

// unprivileged gives a command and its folder to nobody, since PostgreSQL refuses to be root.
func unprivileged(t testing.TB, cmd *exec.Cmd, dir string) {
	const nobody = 65534
	if os.Getuid() == 0 {
		Must(t, os.Chown(dir, nobody, nobody))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
