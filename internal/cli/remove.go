package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

// namesOptions are those of a command that takes only skills' names, --global and --library.
type namesOptions struct {
	backend
	names []string
	where placement
}

func (opts *namesOptions) input() api.NamesInput {
	request := api.NamesRequest{Placement: opts.where.request(), Names: opts.names}
	return api.NamesInput{Scoped: opts.scope(), Body: request}
}

func newRemove(s *session) *cobra.Command {
	opts := &namesOptions{backend: s.changer()}
	return opts.where.addFlags(&cobra.Command{
		Use:               "remove NAME...",
		Aliases:           []string{"rm", "uninstall"},
		Short:             "Remove skills and their links; 'knack undo' brings them back",
		Args:              arity(1, unlimited),
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.names = args
			return runRemove(ctx, opts)
		}),
	})
}

func runRemove(ctx context.Context, opts *namesOptions) error {
	report, err := call(ctx, opts.backend, api.RemoveSkills, opts.input())
	if err != nil {
		return err
	}
	return printOutcomes(opts.out, report, false)
}
