//go:build !unix && !windows

package script

import "os/exec"

// run can end only the program itself here.
func run(cmd *exec.Cmd) (ending, error) {
	if err := cmd.Start(); err != nil {
		return ending{}, err
	}
	_ = cmd.Wait() // the exit code tells
	return ending{code: cmd.ProcessState.ExitCode()}, nil
}
