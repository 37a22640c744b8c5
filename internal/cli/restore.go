package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/internal/text"
)

type restoreOptions struct {
	backend
	name string
	id   string
	tier tierChoice
}

func newRestore(s *session) *cobra.Command {
	opts := &restoreOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "restore NAME",
		Short: "Bring back an archived skill",
		Long: `Bring back the most recently archived skill with this name, or with --id another of
that name. 'knack curator archive' lists the archived skills with their IDs. A skill of
the same name that is in use is never overwritten.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runRestore(ctx, opts)
		}),
	}
	addArchiveIDFlag(cmd, &opts.id)
	return opts.tier.addFlag(cmd)
}

func runRestore(ctx context.Context, opts *restoreOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	named := api.ArchivedName{NameInput: opts.named(opts.name), Tier: shelf.Tier, ID: opts.id}
	return show(ctx, opts.backend, api.Restore, api.RestoreInput{ArchivedName: named}, printRestored)
}

func printRestored(out *output, change *curator.Change) {
	printMoved(out, change)
	if len(change.Namesakes) == 0 || change.Restored == nil {
		return
	}

	out.linef("The archive had %s of that name. This one is back:", text.Count(len(change.Namesakes)+1, "skill"))
	printArchived(out, []curator.ArchivedSkill{*change.Restored})
	out.linef("Still archived:")
	printArchived(out, change.Namesakes)
	out.line(dim("For another, undo this, and then run: knack restore " + change.Name + " --id ID"))
}
