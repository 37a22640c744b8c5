package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type importOptions struct {
	changer
	request api.ImportSkillsRequest
	where   placement
	paths   pathGuard
}

func newImport(s *session) *cobra.Command {
	opts := &importOptions{changer: s.changer()}
	cmd := &cobra.Command{
		Use:   "import [PATH]",
		Short: "Adopt skills that another program installed",
		Long: `Record the skills that the npm program skills or gh skill has installed here, so
that knack can update them. PATH may be a skills-lock.json, or Pepe's home or skills
folder, whose skills are copied. The other program's files are left as they are.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Path = strings.Join(args, "")
			return runImport(ctx, opts)
		}),
	}

	cmd.Flags().BoolVar(&opts.request.Force, "force", false, "accept a verdict of danger, and replace a namesake")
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
