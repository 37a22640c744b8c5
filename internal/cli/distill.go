package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type distillOptions struct {
	backend
	model modelOpener

	choice        modelChoice
	dryRun, ifDue bool
}

func newDistill(s *session) *cobra.Command {
	opts := &distillOptions{backend: s.changer(), model: s.model}
	cmd := &cobra.Command{
		Use:   "distill",
		Short: "Have a model propose skills for work that the agent repeats",
		Long: `Send the agent's recorded turns to your model, which proposes skills for the workflows
that repeat in them. No skill is saved until you approve it with 'knack proposals'.
Turns are recorded only after 'knack agent set ID --record-turns'.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runDistill(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.dryRun, "dry-run", false, "show the recorded turns, and send nothing")
	flags.BoolVar(&opts.ifDue, "if-due", false, "do nothing unless the curator's schedule is due; for cron")
	return opts.choice.addFlags(cmd)
}

func runDistill(ctx context.Context, opts *distillOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	if opts.dryRun {
		return printTurns(ctx, opts, client)
	}
	if err := opts.choice.applyTo(client, opts.model); err != nil {
		return err
	}

	input := api.DistillInput{Scoped: opts.scope(), Body: api.DistillRequest{IfDue: opts.ifDue}}
	result, err := api.Distill.Call(ctx, client, input)
	if err != nil {
		return err
	}

	out := opts.out
	if result.Skipped != "" {
		out.note(result.Skipped)
	}
	if out.json {
		return errors.Join(result.Err(), printJSON(out, result.Distilled))
	}
	if result.Turns > 0 {
		out.block(strings.TrimLeft(strings.TrimSpace(result.Summary)+"\n", "\n"))
		proposals := text.Count(len(result.Proposals), "proposal")
		out.line(bold(proposals + " from " + text.Count(result.Turns, "turn")))
		printProposals(out, result.Proposals)
	}
	return result.Err()
}

func printTurns(ctx context.Context, opts *distillOptions, client *api.Client) error {
	scope := opts.scope()
	turns, err := api.ListTurns.Call(ctx, client, scope)
	if err != nil {
		return err
	}
	if opts.out.json {
		return printJSON(opts.out, turns)
	}

	if len(turns) == 0 {
		agent := scope.Agent
		if agent == api.Own {
			agent = "ID"
		}
		opts.out.note("no turn is on record; they are kept after: knack agent set " + agent + " --record-turns")
	}
	for _, turn := range turns {
		opts.out.block(turn.String())
	}
	return nil
}
