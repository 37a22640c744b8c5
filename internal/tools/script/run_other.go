//go:build !unix && !windows

package script

import "os/exec"

// run runs a program to its end. On this system, the processes that it starts cannot be killed.
func run(cmd *exec.Cmd) (exitStatus, error) {
	if err := cmd.Start(); err != nil {
		return exitStatus{}, err
	}
	_ = cmd.Wait() // the exit code says how the program ended
	return exitStatus{code: cmd.ProcessState.ExitCode()}, nil
}
