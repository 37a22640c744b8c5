package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type moveOptions struct {
	backend
	skills []string // names or paths
	where  placement
	dryRun bool
}

func newMove(s *session) *cobra.Command {
	opts := &moveOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "move NAME... --library|-g",
		Short: "Move skills to the library, or to your own skills folder",
		Long: `Move skills from a project, a coding agent's folder or one of your own. Each keeps its source
and its trust. With --library the coding agents' links are removed, and with -g they are made.
Nothing is overwritten, and 'knack undo' moves the skills back. To choose between skills of
one name, give a path.`,
		Args:              arity(1, unlimited),
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.skills = args
			return runMove(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show what would move, and change nothing")
	return opts.where.addFlags(cmd)
}

func runMove(ctx context.Context, opts *moveOptions) error {
	if opts.where == (placement{}) {
		return usagef("say where to move to: --library, which only knack reads, or -g, your own skills folder")
	}
	client, err := opts.client()
	if err != nil {
		return err
	}

	request := api.MoveSkillsRequest{Placement: opts.where.request(), DryRun: opts.dryRun}
	for _, named := range opts.skills {
		if isSpelledAsPath(named) && client.URL == "" {
			named, err = filepath.Abs(named)
			if err != nil {
				return err
			}
		}
		request.Names = append(request.Names, named)
	}

	report, err := opts.converse(ctx, func(said answers) (api.Outcomes, error) {
		request.Dialogue = said.Dialogue
		return api.MoveSkills.Call(ctx, client, api.MoveSkillsInput{Scoped: opts.scope(), Body: request})
	})
	if err != nil {
		return err
	}
	return printOutcomes(opts.out, report, opts.dryRun)
}
