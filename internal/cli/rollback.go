package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
)

func newBackup(s *session) *cobra.Command {
	var tier tierChoice
	return tier.addFlag(&cobra.Command{
		Use: "backup", Short: "Take a snapshot of the whole shelf", Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			c, err := tier.curator(ctx, s, false)
			if err != nil {
				return err
			}
			id, l, err := c.Backup(ctx)
			if err != nil {
				return err
			}
			skills := len(l.Skills)
			for _, note := range l.Notes {
				s.warn(note)
			}
			if s.json {
				return printJSON(s.output, struct {
					Snapshot int64  `json:"snapshot"`
					Path     string `json:"path"`
					Skills   int    `json:"skills"`
				}{id, c.Place.Dir, skills})
			}
			s.linef("Snapshot %d has %s of %s. To return to it: knack curator rollback %[1]d", id, text.Count(skills, "skill"), s.short(c.Place.Dir))
			return nil
		}),
	})
}

func newRollback(s *session) *cobra.Command {
	var p pass
	return p.addFlags(&cobra.Command{
		Use:   "rollback [ID]",
		Short: "Return to the latest snapshot, or to this one",
		Long: `Return skills and their states to a snapshot. For a run's, that takes back what the
curator has done since. For a backup, it also reverts an agent's edits and brings back what
was removed. Your own edits and new skills stay. A second rollback reverses the first.`,
		Args: arity(0, 1),
		RunE: s.curating(&p, func(ctx context.Context, args []string) (*curator.Report, error) {
			id, err := numberIn(args, "snapshot")
			own, ownErr := s.app.Curator(ctx, s.agent, false, p.DryRun)
			commons, commonsErr := s.app.Curator(ctx, s.agent, true, p.DryRun)
			if err = cmp.Or(err, ownErr, commonsErr); err != nil {
				return nil, err
			}
			all, err := own.Gate.Store.Snapshots(ctx, "")
			inReach := func(snap store.Snapshot) bool { return snap.Shelf == own.Place.Dir || snap.Shelf == commons.Place.Dir }
			switch i := slices.IndexFunc(all, func(snap store.Snapshot) bool {
				return snap.ID == id || id == 0 && (snap.Shelf == own.Place.Dir || inReach(snap) && snap.Reason != "backup")
			}); {
			case err != nil:
				return nil, err
			case i < 0 && id == 0:
				return nil, errors.New("there is no snapshot yet; 'knack curator backup' takes one")
			case i < 0:
				return nil, fmt.Errorf("there is no snapshot %d; 'knack curator status' lists them", id)
			case !inReach(all[i]):
				return nil, fmt.Errorf("snapshot %d is of %s; name the agent whose folder that is with --agent", id, all[i].Shelf)
			case all[i].Shelf == own.Place.Dir:
				return own.Rollback(ctx, all[i], p.Options)
			default:
				return commons.Rollback(ctx, all[i], p.Options)
			}
		}),
	}, "go back even over your own edits, which the new snapshot then keeps")
}
