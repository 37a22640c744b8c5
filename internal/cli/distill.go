package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/model"
	"github.com/knack/knack/internal/text"
)

// A modelChoice is the flags that choose a model.
type modelChoice struct{ url, name string }

func (m *modelChoice) addFlags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&m.url, "model-url", "", "use the OpenAI-compatible endpoint at this `URL`, not model.url")
	cmd.Flags().StringVar(&m.name, "model", "", "use the model with this `NAME`, not model.name")
	return cmd
}

func (s *session) model(choice modelChoice) (*model.Client, error) {
	a, err := s.open()
	if err != nil {
		return nil, err
	}
	chosen, err := a.Model(choice.url, choice.name)
	if err != nil {
		return nil, err
	}
	chosen.Retrying = s.note
	return chosen, nil
}

type distillOptions struct {
	changer
	model func(modelChoice) (*model.Client, error)

	choice        modelChoice
	dryRun, ifDue bool
}

func newDistill(s *session) *cobra.Command {
	opts := &distillOptions{changer: s.changer(), model: s.model}
	cmd := &cobra.Command{
		Use:   "distill",
		Short: "Have a model propose skills for work that has repeated",
		Long: `Send the agent's recorded turns to your model, which proposes skills for the workflows
that repeat in them. It writes nothing: 'knack proposals' has the results. Turns are
recorded only after 'knack agent set ID --record-turns'.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runDistill(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.dryRun, "dry-run", false, "show the recorded turns, and send nothing")
	flags.BoolVar(&opts.ifDue, "if-due", false, "run only if the curator's interval and quiet hours have passed; for cron")
	return opts.choice.addFlags(cmd)
}

func runDistill(ctx context.Context, opts *distillOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	switch {
	case opts.dryRun:
		return printTurns(ctx, opts, client)
	case client.Service != nil:
		client.Service.Model = func() (*model.Client, error) { return opts.model(opts.choice) }
	case opts.choice != modelChoice{}:
		return usagef("a gateway uses its own model; leave out --model-url and --model")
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
		return cmp.Or(result.Err(), printJSON(out, result.Distilled))
	}
	if result.Turns > 0 {
		out.block(strings.TrimLeft(strings.TrimSpace(result.Summary)+"\n", "\n"))
		out.line(span{bold, text.Count(len(result.Proposals), "proposal") + " from " + text.Count(result.Turns, "turn")})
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
