package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type importOptions struct {
	backend
	request api.ImportSkillsRequest
	where   placement
	paths   pathGuard
}

func newImport(s *session) *cobra.Command {
	opts := &importOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "import [PATH]",
		Short: "Take over skills that another program installed",
		Long: `Record the skills that 'npx skills' or 'gh skill' installed here, so that knack can update
them. PATH may be a skills-lock.json. It may also be Pepe's home or skills folder, whose
skills are then copied. The other program's own records are left as they are.

The source is asked for the commit that each skill came from. What the other program changed,
such as the header that gh rewrites, is put back. Your edits stay.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Path = optionalArg(args)
			return runImport(ctx, opts)
		}),
	}

	cmd.Flags().BoolVar(&opts.request.Force, "force", false,
		"accept skills that the scan finds dangerous, and replace skills of the same name")
	cmd.Flags().BoolVar(&opts.request.DryRun, "dry-run", false, "scan and report, and change nothing")
	addClientFlag(cmd, &opts.request.Clients)
	opts.paths.addFlag(cmd)
	return opts.where.addFlags(cmd)
}

func runImport(ctx context.Context, opts *importOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	request := opts.request
	request.Placement = opts.where.request()
	err = opts.paths.checkPath(client, request.Path)
	if err != nil {
		return err
	}

	report, err := opts.converse(ctx, func(said answers) (api.Outcomes, error) {
		request.Dialogue = said.Dialogue
		return api.ImportSkills.Call(ctx, client, api.ImportSkillsInput{Scoped: opts.scope(), Body: request})
	})
	if err != nil {
		return err
	}
	return printOutcomes(opts.out, report, request.DryRun)
}
