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
	hookCommand  = "hook"
	hookDeadline = 2 * time.Second
	hookBytes    = 64 << 20
)

func newHook(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   hookCommand,
		Short: "Take one of Claude Code's hook events on standard input",
		Long: `Count the skills that Claude Code loads by itself, and bring it an agent's offers to
learn. 'knack connect claude-code --hooks' sets it up. It always exits 0, and gives up
after two seconds.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			if isTerminal(os.Stdin) {
				return errors.New("this command is for Claude Code to run; set that up with: knack connect claude-code --hooks")
			}
			// It stays set, since recording a load at the exit may wait for the database too.
			time.AfterFunc(hookDeadline, func() {
				s.note("the hook gave up after " + hookDeadline.String())
				os.Exit(exitOK)
			})
			return runHook(ctx, s)
		}),
	}
}

func runHook(ctx context.Context, s *session) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a panic exits 2
			err = fmt.Errorf("the hook failed: %v", cause)
		}
	}()
	var event hook.Event
	if err := json.NewDecoder(io.LimitReader(os.Stdin, hookBytes)).Decode(&event); err != nil {
		return fmt.Errorf("standard input is not a hook's JSON payload: %w", err)
	}
	if s.readOnly = true; filepath.IsAbs(event.Dir) { // it has no time to finish another's work
		s.workDir = event.Dir
	}
	a, err := s.open()
	if err != nil {
		return err
	}
	answer, err := hook.Handle(ctx, a, s.agent, event)
	if answer != nil {
		err = errors.Join(err, printJSON(s.output, answer))
	}
	return err
}
