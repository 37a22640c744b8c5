// Package script runs a program for an agent, within limits of time and output, and with little of
// the environment. It is not a sandbox: the program can do all that the user can.
package script

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// outputDelay is how long a program's children get, once it has exited, to finish their output.
const outputDelay = 500 * time.Millisecond

// A Runner runs scripts within the limits that the operator has set.
type Runner struct {
	// Dir is the folder in which scripts start. If empty, it is knack's working folder.
	Dir     string
	Timeout time.Duration
	// MaxOutput is how many bytes are kept of stdout, and of stderr.
	MaxOutput int
	// Allowed are the environment variables that a script gets if its skill declares them.
	Allowed []string
}

// An Outcome is how a script ended, and what it printed.
type Outcome struct {
	ExitCode int    `json:"exitCode"` // -1 if the script was killed
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Signal   string `json:"signal,omitempty"` // the signal that killed the script
	TimedOut bool   `json:"timedOut,omitempty"`
	// Withheld are the variables that the skill declares and the operator has not allowed.
	Withheld []string `json:"withheld,omitempty"`
}

// An exitStatus is a program's exit code, or -1 and the signal that killed it.
type exitStatus struct {
	code   int
	signal string
}

// Run runs the script at an absolute path, with the environment variables that its skill declares.
// No shell reads the arguments. When the script exits or its time is up, every process that it has
// started is killed, as far as the system allows.
func (r Runner) Run(ctx context.Context, language Language, file string, args, declared []string) (*Outcome, error) {
	interpreter, err := language.findInterpreter()
	if err != nil {
		return nil, err
	}
	env, withheld := r.environment(declared)
	stdout := &cappedBuffer{limit: r.MaxOutput}
	stderr := &cappedBuffer{limit: r.MaxOutput}

	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, interpreter, append([]string{file}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = env
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = outputDelay

	status, err := run(cmd)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", interpreter, err)
	}

	outcome := &Outcome{
		ExitCode: status.code,
		Signal:   status.signal,
		Stdout:   stdout.String(),
		Stderr:   stderr.String(),
		TimedOut: status.code != 0 && errors.Is(limited.Err(), context.DeadlineExceeded),
		Withheld: withheld,
	}
	return outcome, ctx.Err()
}
