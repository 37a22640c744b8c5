package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

func newVerify(s *session) *cobra.Command {
	opts := &namesOptions{backend: s.changer()}
	return opts.where.addFlags(&cobra.Command{
		Use:   "verify [NAME...]",
		Short: "Check that installed skills have not been changed",
		Long: `Compare each installed skill and its links with what was installed, without using the
network. Exits 1 if anything differs, or if a skill is withheld as dangerous.
Without a NAME, also say which of the agent's skills you have edited.`,
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.names = args
			return runVerify(ctx, opts)
		}),
	})
}

func runVerify(ctx context.Context, opts *namesOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	report, err := api.VerifySkills.Call(ctx, client, opts.input())
	if err != nil {
		return err
	}
	noteIfEmpty(opts.out, report)
	return printOutcomes(opts.out, report, false)
}
