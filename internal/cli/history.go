package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

func newHistory(s *session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:               "history [NAME]",
		Short:             "List the changes that knack has made, the latest first",
		Args:              arity(0, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			return show(ctx, s, api.History, api.HistoryInput{Scoped: s.scope(), Name: strings.Join(args, ""), All: all}, func(history []api.Entry) {
				if len(history) == 0 {
					s.note("knack has changed nothing here; --all covers other projects and agents")
				}
				for _, op := range history {
					s.line(span{bold, fmt.Sprintf("%4d  ", op.ID)}, span{dim, op.Time.Local().Format("2006-01-02 15:04  ")},
						span{plain, summarize(op)}, span{dim, "  " + s.short(op.Shelf) + ", by " + op.Actor})
				}
			})
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include other projects and agents")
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
entry too, so a second undo reverses the first; to go further back, give an ID.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) (err error) {
			var id int64
			if len(args) > 0 {
				if id, err = strconv.ParseInt(args[0], 10, 64); err != nil || id < 1 {
					return usagef("%.40q is not the ID of an entry in 'knack history'", args[0])
				}
			}
			undone, err := call(ctx, s, api.Undo, api.UndoInput{Scoped: s.scope(), Body: &api.UndoRequest{ID: id, Force: force}})
			if err != nil {
				return err
			} else if !s.json {
				s.linef("Undoing %d, %s", undone.Entry.ID, summarize(undone.Entry))
			}
			return s.finishReport(ctx, &install.Report{Skills: undone.Skills, History: undone.History}, false, nil)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "go back even over later edits, which history then keeps")
	return cmd
}

func newGC(s *session) *cobra.Command {
	var days int
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Forget old history, and free its space",
		Long: `Forget history older than --keep-days, and delete the archives and caches that only
it needed. This is the only command that destroys anything. Current versions, merge
bases, reviewed versions, snapshots and pending proposals stay.`,
		Args: arity(0, 0),
		RunE: s.manage(nil, func(ctx context.Context, m *install.Manager, _ []string) error {
			if days < 0 || days > 100_000 {
				return usagef("--keep-days is from 0 to 100000")
			}
			before := time.Now().AddDate(0, 0, -days)
			c, err := m.Collect(ctx, before, dryRun)
			if err != nil {
				return err
			}
			verb := "Would delete"
			if !dryRun {
				s.app.SweepCache(before)
				if err := s.app.ExpireTurns(ctx); err != nil {
					return err
				}
				verb = "Deleted"
			}
			if s.json {
				return printJSON(s.output, c)
			}
			s.linef("%s %s of history and %s (%s).", verb, text.Count(c.Entries, "change"), text.Count(c.Archives, "archive"), text.Size(c.Bytes))
			return nil
		}),
	}
	cmd.Flags().IntVar(&days, "keep-days", 90, "keep the history of this many `DAYS`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "count, and delete nothing")
	return cmd
}
