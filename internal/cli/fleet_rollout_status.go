package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
)

type rolloutStatusOptions struct {
	backend
	ids        []string // none, or one
	listAgents bool
}

func newRolloutStatus(s *session) *cobra.Command {
	opts := &rolloutStatusOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "status [ID]",
		Short: "Compare the old and the new version of a rollout",
		Long: `Compare a rollout's versions by agents, deliveries to sandboxes, loads, and the share of
reported turns that failed after a load, with its 95% interval. If the skill's rollout has
ended, say how. Without ID, show every rollout that is under way.`,
		Args: arity(0, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.ids = args
			return runRolloutStatus(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.listAgents, "list-agents", false, "list each agent with the version that it has")
	return cmd
}

func runRolloutStatus(ctx context.Context, opts *rolloutStatusOptions) error {
	if len(opts.ids) == 0 {
		if opts.listAgents {
			return usagef("--list-agents needs the skill's ID")
		}
		return show(ctx, opts.backend, api.ListRollouts, api.RolloutsInput{}, printRollouts)
	}

	skill := api.SkillInput{ID: opts.ids[0]}
	if opts.listAgents {
		return show(ctx, opts.backend, api.ListRolloutAgents, api.SkillList{SkillInput: skill}, printRolloutAgents)
	}
	return show(ctx, opts.backend, api.GetRollout, skill, printRollout)
}

func printRolloutAgents(out *output, agents []fleet.RolloutAgent) {
	for _, agent := range agents {
		out.line(plain(agent.Version+"  "), bold(agent.Agent))
	}
}

func printRollouts(out *output, statuses []*fleet.RolloutStatus) {
	if len(statuses) == 0 {
		out.note("no rollout is under way; 'knack fleet rollout start' starts one")
	}
	for _, status := range statuses {
		printRollout(out, status)
	}
}

func printRollout(out *output, status *fleet.RolloutStatus) {
	name := bold(status.Skill + ": ")
	rows := [][3]string{{"", "old", "new"}}
	add := func(label string, cell func(fleet.RolloutVersion) string) {
		rows = append(rows, [3]string{label, cell(status.Old), cell(status.New)})
	}

	if status.State == fleet.RolloutRunning {
		facts := " since " + localMinute(status.Started)
		if status.AutoAbort {
			facts += "; aborts by itself if clearly worse"
		}
		out.line(name, green("rolling out to "+status.Audience), plain(facts))
		add("digest", func(v fleet.RolloutVersion) string { return v.Digest[:min(len(v.Digest), 19)] })
		add("agents", fleet.RolloutVersion.Holders)
		add("delivered", fleet.RolloutVersion.Deliveries)
	} else {
		facts := " by " + status.EndedBy + " at " + localMinute(status.Ended) + "; it was for " + status.Audience
		out.line(name, yellow(string(status.State)), plain(facts))
	}
	add("loads", func(v fleet.RolloutVersion) string { return text.Number(int(v.Loads)) })
	add("reporting agents", func(v fleet.RolloutVersion) string { return text.Number(v.Reporters) })
	add("failed turns", fleet.RolloutVersion.Failures)

	labelWidth, oldWidth := 0, 0
	for _, row := range rows {
		labelWidth = max(labelWidth, len(row[0]))
		oldWidth = max(oldWidth, len(row[1]))
	}
	for _, row := range rows {
		out.line(dim("  "+pad(row[0], labelWidth)), plain(pad(row[1], oldWidth)+row[2]))
	}
	out.line(plain("  " + status.Verdict()))
}
