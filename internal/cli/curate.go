package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type curateOptions struct {
	backend
	pass           passFlags
	tier           tierChoice
	prune          bool
	duplicatesOnly bool
}

func newCurate(s *session) *cobra.Command {
	opts := &curateOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "curate",
		Short: "Archive near-duplicate and long-unused skills that an agent wrote",
		Long: `Among skills that nearly duplicate each other, keep the most used and archive the rest.
Also archive skills whose confidence is under 0.2; confidence halves every 90 idle days.
In the commons, only duplicates are archived, unless you add --prune.

Only skills that an agent wrote are touched, and 'knack curator rollback' reverses the
run. Use this command now and then for a thorough clear-out. For routine ageing, with
shorter limits and on a schedule, use 'knack curator run'.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			s.readOnly = opts.pass.DryRun
			return runCurate(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.prune, "prune", false,
		"also archive unused skills in the commons, judging by the use recorded in this installation")
	cmd.Flags().BoolVar(&opts.duplicatesOnly, "duplicates-only", false, "leave unused skills alone")
	opts.pass.addFlags(cmd)
	return opts.tier.addFlag(cmd)
}

func runCurate(ctx context.Context, opts *curateOptions) error {
	asOf, err := parseAsOf(opts.pass.asOf)
	if err != nil {
		return err
	}
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}

	request := &api.CurateRequest{
		Pass:           opts.pass.Pass,
		AsOf:           asOf,
		Prune:          opts.prune,
		DuplicatesOnly: opts.duplicatesOnly,
	}
	return showReport(ctx, opts.backend, api.Curate, api.CurateInput{ShelfInput: shelf, Body: request})
}
