package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/text"
)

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
