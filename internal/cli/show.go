package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type showOptions struct {
	backend
	name, file string
}

func newShow(s *session) *cobra.Command {
	opts := &showOptions{backend: s.reader()}
	return s.readsSkills(&cobra.Command{
		Use:               "show NAME [FILE]",
		Short:             "Print a skill as an agent gets it, or one of its files",
		Args:              arity(1, 2),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			if len(args) == 2 {
				opts.file = cmp.Or(args[1], ".")
			}
			return runShow(ctx, opts)
		}),
	})
}

func runShow(ctx context.Context, opts *showOptions) error {
	out := opts.out
	in := api.ShowInput{NameInput: opts.named(opts.name), File: opts.file, Details: out.json}
	showing, err := call(ctx, opts.backend, api.ShowSkill, in)
	if err != nil {
		return err
	}

	out.warnAll(showing.Warnings)
	if out.json {
		return printJSON(out, showing.Details)
	}

	if showing.UserOnly && opts.file == "" {
		out.note(showing.Name + " is user-only, so the model cannot load it")
	}
	out.block(showing.Text)
	return nil
}
