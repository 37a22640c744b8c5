package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/gate"
)

type undoOptions struct {
	backend
	request api.UndoRequest
}

func newUndo(s *session) *cobra.Command {
	opts := &undoOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Reverse a change to skills, assignments or settings",
		Long: `Reverse the entry of 'knack history' with this ID. Without an ID, reverse the last
change: to skills in this project or your own folders, or one that you made to
assignments or an agent's settings. Each further undo goes further back.

An undo has its own entry in the history. To redo a change, give the ID of the undo
that reversed it.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			id, err := parseOptionalID(args, "an entry", "history")
			if err != nil {
				return err
			}
			opts.request.ID = id
			return runUndo(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.request.Force, "force", false, "also revert later edits; the history keeps them")
	cmd.Flags().BoolVar(&opts.request.DeleteTurns, "delete-turns", false,
		"let the undo turn recording off, which deletes the agent's recorded turns")
	return cmd
}

func runUndo(ctx context.Context, opts *undoOptions) error {
	undone, err := call(ctx, opts.backend, api.Undo, api.UndoInput{Scoped: opts.scope(), Body: &opts.request})
	if _, stale := errors.AsType[*gate.StaleError](err); stale {
		return fmt.Errorf("%w; --force goes back anyway", err)
	}
	if err != nil {
		return err
	}
	if !opts.out.json {
		opts.out.linef("Undoing %d, %s", undone.Entry.ID, summarize(undone.Entry))
		if len(undone.Entry.Changes) == 0 {
			printUndoneSettings(opts.out, undone)
			return nil
		}
		if undone.Entry.Source != "" && len(undone.History) > 0 {
			printRestoredSettings(opts.out, undone.Entry.Settings)
		}
	}
	return printOutcomes(opts.out, api.Outcomes{Skills: undone.Skills, History: undone.History}, false)
}

func printUndoneSettings(out *output, undone api.Undone) {
	if len(undone.History) == 0 {
		out.linef("Nothing changed: everything is already as it was before %d", undone.Entry.ID)
		return
	}
	printRestoredSettings(out, undone.Entry.Settings)
	out.line(dim(fmt.Sprintf("To redo: knack undo %d", undone.History[0])))
}

func printRestoredSettings(out *output, settings []api.SettingChange) {
	const shown = 20

	for _, setting := range settings[:min(len(settings), shown)] {
		out.line(bold(setting.Label+": "), green(setting.Before))
	}
	if len(settings) > shown {
		out.linef("and %d more", len(settings)-shown)
	}
}
