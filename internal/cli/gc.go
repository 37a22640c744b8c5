package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type gcOptions struct {
	backend
	request api.CollectRequest
}

func newGC(s *session) *cobra.Command {
	opts := &gcOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Delete old history to free disk space",
		Long: `Delete history older than --keep-days, with the archives and caches that nothing else
needs. This is the only command that destroys anything. Current versions, the originals
that updates merge against, reviewed versions, snapshots and pending proposals stay.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runGC(ctx, opts)
		}),
	}
	cmd.Flags().IntVar(&opts.request.KeepDays, "keep-days", 90, "keep the history of this many `DAYS`")
	cmd.Flags().BoolVar(&opts.request.DryRun, "dry-run", false, "count what would be deleted, and delete nothing")
	return cmd
}

func runGC(ctx context.Context, opts *gcOptions) error {
	if opts.request.KeepDays < 0 || opts.request.KeepDays > api.MostKeepDays {
		return usagef("--keep-days is from 0 to %d", api.MostKeepDays)
	}
	collected, err := call(ctx, opts.backend, api.Collect, api.CollectInput{Body: opts.request})
	if err != nil {
		return err
	}
	if opts.out.json {
		return printJSON(opts.out, collected)
	}

	verb := "Deleted"
	if opts.request.DryRun {
		verb = "Would delete"
	}
	changes := text.Count(collected.Entries, "change")
	archives := text.Count(collected.Archives, "archive")
	opts.out.linef("%s %s of history and %s (%s).", verb, changes, archives, text.Size(collected.Bytes))
	return nil
}
