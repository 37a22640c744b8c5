package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1 // failed, partly failed, or found what the command checks for
	exitUsage  = 2
)

// errReported ends a command whose output has already said what is wrong.
var errReported = errors.New("reported")

// A usageError is a mistake in the command line that a command found itself.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	delayFirstCollection()
	s := &session{output: newOutput(os.Stdout, os.Stderr)}
	return s.execute(context.Background(), os.Args[1:])
}

// execute runs one command line, closes what it opened, and returns the exit code.
func (s *session) execute(ctx context.Context, args []string) int {
	root := newRoot(s)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)

	closeErr := s.close()
	if closeErr != nil && (err == nil || errors.Is(err, errReported)) {
		err = closeErr
	}
	if err == nil && cmd.Name() == "help" {
		// Cobra's help command succeeds for a topic that does not exist.
		_, _, err = root.Find(cmd.Flags().Args())
	}
	return s.exitCode(cmd, err)
}

// exitCode prints the error that ended a command, if any, and returns the code to exit with.
func (s *session) exitCode(cmd *cobra.Command, err error) int {
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case cmd.Name() == hookCommand:
		// Claude Code takes a hook's exit code 2 to mean "block this action".
		s.fail(err)
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, context.Canceled):
		s.note("interrupted")
		return exitFailed
	case isUsage || !s.started:
		s.fail(fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath()))
		return exitUsage
	default:
		s.fail(err)
		return exitFailed
	}
}

// A runFunc does a command's work, given its arguments.
type runFunc func(ctx context.Context, args []string) error

// run makes a cobra RunE that checks the global flags and then calls f.
// An error before f starts counts as a mistake in the command line.
func (s *session) run(f runFunc) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := s.checkAgent(cmd); err != nil {
			return err
		}
		if err := s.chooseServer(cmd); err != nil {
			return err
		}

		s.flags = cmd.Flags()
		s.started = true
		return f(cmd.Context(), args)
	}
}

// interruptible is run for a command that changes skills. An interrupt cancels its context,
// so that the command ends between two commits and never inside one.
func (s *session) interruptible(f runFunc) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()

		collectLess()
		return f(ctx, args)
	})
}
