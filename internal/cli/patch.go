package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type patchOptions struct {
	backend
	request api.PatchSkillsRequest
}

func newPatch(s *session) *cobra.Command {
	opts := &patchOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "patch NAME...",
		Short: "Make your edits to an installed skill the team's",
		Long: `Write your edits to a project's installed skill to knack-patches/NAME.patch, and record the
result in knack.lock. Commit both: 'knack install' then gives everyone the patched skill, and
'knack update' carries the patch over to new versions.

Run it again after more edits. If you edited the patch file instead, the skill follows it.`,
		Args:              arity(1, unlimited),
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Names = args
			return runPatch(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.request.Drop, "drop", false, "remove the patch, and take its changes out of the skill")
	flags.BoolVar(&opts.request.DryRun, "dry-run", false, "scan and report, and change nothing")
	flags.BoolVar(&opts.request.Force, "force", false,
		"accept a result that the scan finds dangerous, or that has conflict markers")
	return cmd
}

func runPatch(ctx context.Context, opts *patchOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}

	request := opts.request
	report, err := opts.converse(ctx, func(said answers) (api.Outcomes, error) {
		request.Dialogue = said.Dialogue
		return api.PatchSkills.Call(ctx, client, api.PatchSkillsInput{Scoped: opts.scope(), Body: request})
	})
	if err != nil {
		return err
	}
	return printOutcomes(opts.out, report, request.DryRun)
}
