package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/shelf/recall"
	"github.com/knack/knack/internal/text"
)

type fleetRecallOptions struct {
	backend
	id      string
	request api.RecallRequest
	lift    bool
}

func newFleetRecall(s *session) *cobra.Command {
	opts := &fleetRecallOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "recall ID",
		Short: "Take a skill, or one version, from every agent at once",
		Long: `Take a registered skill from every agent, whatever its assignments and rollouts. Copies of
its content go too, under any ID or name, and nobody can register, install or save that
content again. Nothing is deleted: --lift, or 'knack undo', gives it all back.

VERSION is current, rollout, an entry of 'knack history ID --files', or the start of a digest.
The command lists the sandboxes that have not confirmed yet, and so does 'knack fleet recalls'.`,
		Args: arity(1, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.id = args[0]
			return runFleetRecall(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.StringVar(&opts.request.Version, "version", "", "act on only this `VERSION` of the skill")
	flags.StringVar(&opts.request.Reason, "reason", "", "show this `TEXT` to people who find the skill gone")
	flags.BoolVar(&opts.lift, "lift", false, "end the recall")
	return cmd
}

func runFleetRecall(ctx context.Context, opts *fleetRecallOptions) error {
	if opts.given("version") && opts.request.Version == "" {
		return usagef("--version is empty; leave it out to act on the whole skill")
	}
	if opts.lift {
		return liftRecall(ctx, opts)
	}

	in := api.RecallInput{SkillInput: api.SkillInput{ID: opts.id}, Body: &opts.request}
	return show(ctx, opts.backend, api.RecallSkill, in, func(out *output, made api.RecallMade) {
		printRecall(out, made.RecallStatus)
		if made.Version != "" && made.Current {
			out.note("that is the registered version, so agents are without " + made.Skill +
				" until you register another, or run: knack fleet rollback " + made.Skill)
		}
		printUndoHint(out, made.History)
	})
}

func liftRecall(ctx context.Context, opts *fleetRecallOptions) error {
	if opts.given("reason") {
		return usagef("--reason is for a recall, and not for --lift")
	}

	in := api.LiftInput{SkillInput: api.SkillInput{ID: opts.id}, Version: opts.request.Version}
	return show(ctx, opts.backend, api.LiftRecall, in, func(out *output, lifted api.RecallLifted) {
		status := "recall lifted"
		if !lifted.Lifted {
			status = "no such recall, so nothing changed"
		}
		out.line(bold(opts.id+": "), green(status), dim(strings.TrimRight(" "+recall.ShortVersion(lifted.Version), " ")))
		for _, version := range lifted.Remaining {
			out.line(yellow("  version " + recall.ShortVersion(version) + " is still recalled"))
		}
		printUndoHint(out, lifted.History)
	})
}

type fleetRecallsOptions struct {
	backend
	id string
}

func newFleetRecalls(s *session) *cobra.Command {
	opts := &fleetRecallsOptions{backend: s.backend()}
	return &cobra.Command{
		Use:   "recalls [ID]",
		Short: "List the recalls, and the sandboxes that have not confirmed them",
		Args:  arity(0, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				opts.id = args[0]
			}
			return runFleetRecalls(ctx, opts)
		}),
	}
}

func runFleetRecalls(ctx context.Context, opts *fleetRecallsOptions) error {
	in := api.RecallsInput{Skill: opts.id}
	return show(ctx, opts.backend, api.ListRecalls, in, func(out *output, statuses []api.RecallStatus) {
		for _, status := range statuses {
			printRecall(out, status)
		}
		if len(statuses) == 0 {
			out.note("no recall holds")
		}
	})
}

func printRecall(out *output, status api.RecallStatus) {
	const mostNamed = 50

	facts := " " + recall.ShortVersion(status.Version)
	if status.Version == "" {
		facts = ", with " + text.Count(status.Versions, "version")
	}
	facts += fmt.Sprintf("; by %s on %s", status.By, localMinute(status.At))
	out.line(bold(status.Skill+": "), red("recalled"), dim(facts))
	if status.Reason != "" {
		out.line(plain("  " + status.Reason))
	}

	total := status.Confirmed + len(status.Unconfirmed)
	if total == 0 {
		return
	}
	out.line(plain(fmt.Sprintf("  sandboxes confirmed: %s of %s", text.Number(status.Confirmed), text.Number(total))))
	for _, box := range status.Unconfirmed[:min(len(status.Unconfirmed), mostNamed)] {
		out.line(yellow("  not confirmed: "+box.Agent), dim(" ("+whyUnconfirmed(box)+")"))
	}
	if more := len(status.Unconfirmed) - mostNamed; more > 0 {
		out.line(dim("  and " + text.Number(more) + " more, which --json lists"))
	}
}

func whyUnconfirmed(box delivery.Unconfirmed) string {
	var reasons []string
	if box.Health != delivery.InSync {
		reasons = append(reasons, string(box.Health)+", "+box.State)
	}
	if box.Error != "" {
		reasons = append(reasons, box.Error)
	}
	if len(box.Copies) > 0 {
		reasons = append(reasons, "the agent keeps a copy of its own in "+text.List(box.Copies, "and"))
	}
	return strings.Join(reasons, "; ")
}
