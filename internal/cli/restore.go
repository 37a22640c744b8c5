package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type restoreOptions struct {
	backend
	name string
	tier tierChoice
}

func newRestore(s *session) *cobra.Command {
	opts := &restoreOptions{backend: s.backend()}
	return opts.tier.addFlag(&cobra.Command{
		Use:   "restore NAME",
		Short: "Bring back an archived skill",
		Long: `Bring back the most recently archived skill with this name. 'knack list --all' shows
the archived skills. A newer skill of the same name is never overwritten.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runRestore(ctx, opts)
		}),
	})
}

func runRestore(ctx context.Context, opts *restoreOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	in := api.RestoreInput{NameInput: opts.named(opts.name), Tier: shelf.Tier}
	return show(ctx, opts.backend, api.Restore, in, printMoved)
}
