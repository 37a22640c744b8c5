package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/cli/hook"
)

const (
	hookCommand      = "hook"
	hookDeadline     = 2 * time.Second
	maxHookEventSize = 64 << 20
)

func newHook(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   hookCommand,
		Short: "Handle a Claude Code hook event from standard input",
		Long: `Count the skills that Claude Code loads by itself, and pass on offers to save a skill.
Claude Code runs this command after 'knack connect claude-code --hooks'. It always
exits 0, and gives up after two seconds.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runHook(ctx, s)
		}),
	}
}

func runHook(ctx context.Context, s *session) error {
	if isTerminal(os.Stdin) {
		return errors.New("this command is for Claude Code to run; set that up with: knack connect claude-code --hooks")
	}

	// The timer is never stopped, since recording a load at the exit may wait for the database too.
	time.AfterFunc(hookDeadline, func() {
		s.note("the hook gave up after " + hookDeadline.String())
		os.Exit(exitOK)
	})
	return handleHookEvent(ctx, s, os.Stdin)
}

func handleHookEvent(ctx context.Context, s *session, input io.Reader) (err error) {
	// A panic would exit 2, which Claude Code takes to mean "block this action".
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook failed: %v", cause)
		}
	}()

	var event hook.Event
	if err := json.NewDecoder(io.LimitReader(input, maxHookEventSize)).Decode(&event); err != nil {
		return fmt.Errorf("standard input is not a hook's JSON payload: %w", err)
	}

	s.readOnly = true // a hook has no time to finish another process's work
	if filepath.IsAbs(event.Dir) {
		s.workDir = event.Dir
	}
	a, err := s.open()
	if err != nil {
		return err
	}

	answer, err := hook.Handle(ctx, a, s.agent, event)
	if answer == nil {
		return err
	}
	return errors.Join(err, printJSON(s.output, answer))
}
