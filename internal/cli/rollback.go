package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
)

func newBackup(s *session) *cobra.Command {
	var tier tierChoice
	return tier.addFlag(&cobra.Command{
		Use: "backup", Short: "Take a snapshot of the whole shelf", Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			in, err := tier.input(s)
			if err != nil {
				return err
			}
			return show(ctx, s, api.TakeBackup, in, func(b api.Backup) {
				for _, note := range b.Notes {
					s.warn(note)
				}
				s.linef("Snapshot %d has %s of %s. To return to it: knack curator rollback %[1]d", b.Snapshot, text.Count(b.Skills, "skill"), s.short(b.Path))
			})
		}),
	})
}

func newRollback(s *session) *cobra.Command {
	var p pass
	return p.tier.addFlag(p.addFlags(&cobra.Command{
		Use:   "rollback [ID]",
		Short: "Return to the latest snapshot, or to this one",
		Long: `Return skills and their states to a snapshot. For a run's, that takes back what the
curator has done since. For a backup, it also reverts an agent's edits and brings back what
was removed. Your own edits and new skills stay. Each further rollback goes further back; to
reverse one, give the ID of the snapshot that it took.`,
		Args: arity(0, 1),
		RunE: s.curating(&p, func(ctx context.Context, in api.ShelfInput, args []string) (*curator.Report, error) {
			id, err := numberIn(args, "a snapshot", "curator status")
			if err != nil {
				return nil, err
			}
			return call(ctx, s, api.RollbackShelf, api.SnapshotInput{ShelfInput: in, Body: &api.SnapshotRequest{Pass: p.Pass, Snapshot: id}})
		}),
	}, "go back even over your own edits, which the new snapshot then keeps"))
}
