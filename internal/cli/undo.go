package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type undoOptions struct {
	backend
	request api.UndoRequest
}

func newUndo(s *session) *cobra.Command {
	opts := &undoOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Reverse a change to skills",
		Long: `Reverse the last change in this project or your own folders, or the entry of
'knack history' with this ID. Each further undo goes further back.

An undo has its own entry in the history. To redo a change, give the ID of the undo
that reversed it. Changes to assignments, agents and settings are not in the history.`,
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
	return cmd
}

func runUndo(ctx context.Context, opts *undoOptions) error {
	undone, err := call(ctx, opts.backend, api.Undo, api.UndoInput{Scoped: opts.scope(), Body: &opts.request})
	if err != nil {
		return err
	}
	if !opts.out.json {
		opts.out.linef("Undoing %d, %s", undone.Entry.ID, summarize(undone.Entry))
	}
	return printOutcomes(opts.out, api.Outcomes{Skills: undone.Skills, History: undone.History}, false)
}
