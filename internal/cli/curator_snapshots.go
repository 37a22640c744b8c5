package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

func newCuratorBackup(s *session) *cobra.Command {
	opts := &tierOptions{backend: s.backend()}
	return opts.tier.addFlag(&cobra.Command{
		Use:   "backup",
		Short: "Create a snapshot of the agent's skills",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runCuratorBackup(ctx, opts)
		}),
	})
}

func runCuratorBackup(ctx context.Context, opts *tierOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	return show(ctx, opts.backend, api.TakeBackup, shelf, func(out *output, backup api.Backup) {
		out.warnAll(backup.Notes)
		out.linef("Snapshot %d has %s of %s. To return to it: knack curator rollback %[1]d",
			backup.Snapshot, text.Count(backup.Skills, "skill"), out.short(backup.Path))
	})
}

type curatorRollbackOptions struct {
	backend
	tier    tierChoice
	request api.SnapshotRequest
}

func newCuratorRollback(s *session) *cobra.Command {
	opts := &curatorRollbackOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "rollback [ID]",
		Short: "Take back one curator run, or return to a snapshot; by default the latest",
		Long: `Each run takes a snapshot first. Given that snapshot's ID, take back that run alone:
earlier and later runs, restored skills and later edits stay as they are.

Given a snapshot from 'knack curator backup', or with --to-snapshot, return all skills to
the snapshot. That takes back every later run, reverts the agent's edits, and brings back
removed skills. Your own edits and new skills stay.

Without an ID, each further rollback goes further back. To reverse a rollback, give the
ID of the snapshot that it took.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			id, err := parseOptionalID(args, "a snapshot", "curator status")
			if err != nil {
				return err
			}
			opts.request.Snapshot = id
			s.readOnly = opts.request.DryRun
			return runCuratorRollback(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.request.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&opts.request.Force, "force", false, "also revert your own edits; a new snapshot keeps them")
	flags.BoolVar(&opts.request.ToSnapshot, "to-snapshot", false,
		"return all skills to a run's snapshot, instead of taking back only that run")
	addDigestFlag(cmd, &opts.request.Pass)
	return opts.tier.addFlag(cmd)
}

func runCuratorRollback(ctx context.Context, opts *curatorRollbackOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	return showReport(ctx, opts.backend, api.RollbackShelf, api.SnapshotInput{ShelfInput: shelf, Body: &opts.request})
}
