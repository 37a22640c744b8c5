package script

import "os/exec"

// RunCommand runs a command that was made with a context and an environment. When the command exits or its
// context ends, every process that it has started is killed, as far as the system allows. The exit code is -1
// if the command was killed, and the error says only why it could not start.
func RunCommand(cmd *exec.Cmd) (exitCode int, err error) {
	status, err := run(cmd)
	return status.code, err
}
