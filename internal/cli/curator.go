package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

func newCurator(s *session) *cobra.Command {
	status := newCuratorStatus(s)
	cmd := &cobra.Command{
		Use:   "curator",
		Short: "Archive the skills that an agent wrote and no longer uses",
		Long: `The curator looks after the skills that an agent wrote. It never touches a skill that
you wrote, edited, installed or pinned. It deletes nothing, and takes a snapshot before
each change. It runs by itself at most once a week, inside 'knack mcp', 'knack chat'
and 'knack serve'.`,
		Args: arity(0, 0),
		RunE: status.RunE,
	}
	cmd.AddCommand(
		status,
		newCuratorRun(s),
		newCuratorReport(s),
		newCuratorArchive(s),
		newCuratorPause(s),
		newCuratorResume(s),
		newCuratorBackup(s),
		newCuratorRollback(s),
		newCuratorSettings(s),
		acts(hereOnly, everyAgent(concernsAll, newCuratorSet(s))),
	)
	return cmd
}

type curatorRunOptions struct {
	backend
	model modelOpener

	pass               passFlags
	choice             modelChoice
	consolidate, ifDue bool
}

func newCuratorRun(s *session) *cobra.Command {
	opts := &curatorRunOptions{backend: s.backend(), model: s.model}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Mark idle skills as stale, and archive those idle for longer",
		Long: `Mark the agent's skills as stale after 14 idle days, and archive them after 30.
'knack curator set' changes those limits. To clear out near-duplicates, or to tidy
the commons, use 'knack curate'.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			s.readOnly = opts.pass.DryRun
			return runCuratorRun(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.consolidate, "consolidate", false, "also have your model merge narrow, similar skills")
	cmd.Flags().BoolVar(&opts.ifDue, "if-due", false, "do nothing unless a scheduled run is due; for cron")
	opts.pass.addFlags(cmd)
	return opts.choice.addFlags(cmd)
}

func runCuratorRun(ctx context.Context, opts *curatorRunOptions) error {
	asOf, err := parseAsOf(opts.pass.asOf)
	if err != nil {
		return err
	}
	client, err := opts.client()
	if err != nil {
		return err
	}
	if err := opts.choice.applyTo(client, opts.model); err != nil {
		return err
	}

	request := &api.RunRequest{Pass: opts.pass.Pass, AsOf: asOf, IfDue: opts.ifDue}
	if opts.given("consolidate") {
		request.Consolidate = &opts.consolidate
	}
	return showReport(ctx, opts.backend, api.RunCurator, api.RunInput{Scoped: opts.scope(), Body: request})
}
