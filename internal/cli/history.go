package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

func newHistory(s *session) *cobra.Command {
	var in api.HistoryInput
	cmd := &cobra.Command{
		Use:               "history [NAME]",
		Short:             "List the changes that knack has made, the latest first",
		Args:              arity(0, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			in.Scoped = s.scope()
			in.Name = strings.Join(args, "")
			return show(ctx, s, api.History, in, func(history []api.Entry) {
				if len(history) == 0 && in.Name != "" {
					s.note("knack has changed no skill of that name here; --all covers other projects and agents")
				} else if len(history) == 0 {
					s.note("knack has changed nothing here; --all covers other projects and agents")
				}
				for _, op := range history {
					s.line(span{bold, fmt.Sprintf("%4d  ", op.ID)}, span{dim, op.Time.Local().Format("2006-01-02 15:04  ")},
						span{plain, summarize(op)}, span{dim, "  " + s.short(op.Shelf) + ", by " + op.Actor})
				}
			})
		}),
	}
	cmd.Flags().BoolVarP(&in.All, "all", "a", false, "include other projects and agents")
	addPagingFlags(cmd, &in.Paging, "changes")
	return cmd
}

func summarize(op api.Entry) string {
	var names []string
	for _, c := range op.Changes {
		if !strings.HasPrefix(c.Path, ".") { // in the archive, and so the other end of a move
			names = append(names, c.Name)
		}
	}
	if op.Undoes != 0 {
		op.Action += fmt.Sprintf(" of %d:", op.Undoes)
	}
	return op.Action + " " + text.Shorten(strings.Join(names, ", "), 80)
}

func newUndo(s *session) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "undo [ID]",
		Short: "Reverse a change",
		Long: `Reverse the latest entry of 'knack history', or the one with this ID. An undo is an
entry too, so a second undo reverses the first; to go further back, give an ID.
History has the changes to skills, and not those to assignments, agents or settings.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			id, err := numberIn(args, "an entry", "history")
			if err != nil {
				return err
			}
			undone, err := call(ctx, s, api.Undo, api.UndoInput{Scoped: s.scope(), Body: &api.UndoRequest{ID: id, Force: force}})
			if err != nil {
				return err
			} else if !s.json {
				s.linef("Undoing %d, %s", undone.Entry.ID, summarize(undone.Entry))
			}
			return printOutcomes(s.output, api.Outcomes{Skills: undone.Skills, History: undone.History}, false)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "go back even over later edits, which history then keeps")
	return cmd
}
