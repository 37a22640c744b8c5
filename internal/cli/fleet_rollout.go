package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
)

func newFleetRollout(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Give a new version of a skill to some agents first",
		Long: `Give a new version of a registered skill to a group or a share of the agents, compare it
with the old version, and then finish or abort. While a rollout is under way, nothing else
can change the skill's files.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		everyAgent(changesAll, newRolloutStart(s)),
		everyAgent(changesAll, newRolloutWiden(s)),
		everyAgent(changesAll, newRolloutFinish(s)),
		everyAgent(changesAll, newRolloutAbort(s)),
		everyAgent(concernsAll, newRolloutStatus(s)),
	)
	return cmd
}

func addAudienceFlags(cmd *cobra.Command, audience *fleet.RolloutAudience) {
	cmd.Flags().StringSliceVar(&audience.Groups, "group", nil, "give it to the agents in this `GROUP`; may be repeated")
	cmd.Flags().IntVar(&audience.Percent, "percent", 0, "give it to `N` percent of all agents, from 1 to 100")
}

func checkAudienceFlags(b backend, audience fleet.RolloutAudience) error {
	if b.given("percent") && (audience.Percent < 1 || audience.Percent > 100) {
		return usagef("--percent takes a whole number from 1 to 100")
	}
	if audience.Percent == 0 && len(audience.Groups) == 0 {
		return usagef("choose the agents with --group or --percent")
	}
	return nil
}

type rolloutStartOptions struct {
	backend
	readUpload func(ctx context.Context, id, dir string) (upload, error)
	id, dir    string
	request    fleet.RolloutRequest
	tester     *changeTester
}

func newRolloutStart(s *session) *cobra.Command {
	opts := &rolloutStartOptions{backend: s.backend(), readUpload: s.readWholeUpload}
	cmd := &cobra.Command{
		Use:   "start ID --path DIR",
		Short: "Give a new version of a registered skill to some agents",
		Long: `Upload and scan a new version of a registered skill, and give it to the agents that --group
or --percent chooses. Of those, only the agents that have the skill enabled get it. The
skill keeps its name.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runRolloutStart(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	request := &opts.request
	addAudienceFlags(cmd, &request.RolloutAudience)
	flags.StringVar(&opts.dir, "path", "", "read the new version from this `DIR`")
	flags.StringVar(&request.Description, "description", "", "use this `TEXT` in the index, instead of the header's")
	flags.BoolVar(&request.AutoAbort, "auto-abort", false, "let the gateway abort if the new version is clearly worse")
	flags.BoolVar(&request.Review, "review", false, "count this as your review, if the version is a third party's")
	flags.BoolVar(&request.Force, "force", false, "start whatever the scan finds")
	opts.tester = newChangeTester(s, cmd)
	return cmd
}

func runRolloutStart(ctx context.Context, opts *rolloutStartOptions) error {
	if opts.dir == "" {
		return usagef("give the new version's folder with --path")
	}
	if err := checkAudienceFlags(opts.backend, opts.request.RolloutAudience); err != nil {
		return err
	}
	if err := opts.tester.checkFlags(); err != nil {
		return err
	}
	local, err := opts.readUpload(ctx, opts.id, opts.dir)
	if err != nil {
		return err
	}
	opts.out.warnAll(local.notes)

	in := api.StartRolloutInput{SkillInput: api.SkillInput{ID: opts.id}, Body: opts.request}
	in.Body.Archive = local.archive
	in.Body.Trust = local.trust
	in.Body.Source = local.source
	if opts.tester.wanted {
		in.Body.Base, err = opts.tester.vetRollout(ctx, opts.backend, opts.id, local)
		if err != nil {
			return err
		}
	}
	step, err := call(ctx, opts.backend, api.StartRollout, in)
	if err != nil {
		return err
	}
	step.LeftBehind = local.leftBehind
	return printResult(opts.out, step, printRolloutStep)
}

type rolloutWidenOptions struct {
	backend
	in api.WidenRolloutInput
}

func newRolloutWiden(s *session) *cobra.Command {
	opts := &rolloutWidenOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "widen ID",
		Short: "Give a rollout's version to more agents",
		Long: `Add a group to a rollout, or raise its share of all agents to --percent. Every agent that
has the new version keeps it.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.in.ID = args[0]
			return runRolloutWiden(ctx, opts)
		}),
	}
	addAudienceFlags(cmd, &opts.in.Body)
	return cmd
}

func runRolloutWiden(ctx context.Context, opts *rolloutWidenOptions) error {
	if err := checkAudienceFlags(opts.backend, opts.in.Body); err != nil {
		return err
	}
	return show(ctx, opts.backend, api.WidenRollout, opts.in, printRolloutStep)
}

func newRolloutFinish(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "finish ID",
		Short: "Make a rollout's version the one for every agent",
		Long: `End a rollout, and give its version to every agent that has the skill. A linked skill
loses its link, as it does with any upload.`,
		Args: arity(1, 1),
		RunE: endRollout(s, api.FinishRollout),
	}
}

func newRolloutAbort(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "abort ID",
		Short: "Return a rollout's agents to the old version",
		Long:  `End a rollout, and give its agents the version that the others have kept.`,
		Args:  arity(1, 1),
		RunE:  endRollout(s, api.AbortRollout),
	}
}

func endRollout(s *session, route *api.Route[api.RolloutInput, api.RolloutStep]) func(*cobra.Command, []string) error {
	b := s.backend()
	return s.run(func(ctx context.Context, args []string) error {
		in := api.RolloutInput{SkillInput: api.SkillInput{ID: args[0]}}
		return show(ctx, b, route, in, printRolloutStep)
	})
}

func printRolloutStep(out *output, step api.RolloutStep) {
	status := step.Status
	name := bold(status.Skill + ": ")
	switch status.State {
	case fleet.RolloutFinished:
		out.line(name, green("finished"), plain("; every agent that has the skill gets the new version"))
	case fleet.RolloutAborted:
		out.line(name, green("aborted"), plain("; every agent that has the skill gets the old version"))
	case fleet.RolloutRunning:
		holders := text.Count(status.New.Agents+status.Old.Agents, "agent")
		reach := "; the new version is for " + text.Number(status.New.Agents) + " of " + holders
		out.line(name, green("rolling out to "+status.Audience), plain(reach))
	}

	printScanOf(out, status.Skill, step.Scan)
	printLeftBehind(out, step.LeftBehind)
	printUndoHint(out, step.History)
}
