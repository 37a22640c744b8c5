package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/learn"
	"github.com/knack/knack/internal/learn/curator"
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
	client, err := a.Model(choice.url, choice.name)
	if err == nil {
		client.Retrying = s.note
	}
	return client, err
}

func newDistill(s *session) *cobra.Command {
	var choice modelChoice
	var dryRun, ifDue bool
	cmd := choice.addFlags(&cobra.Command{
		Use:   "distill",
		Short: "Have a model propose skills for work that has repeated",
		Long: `Send the agent's recorded turns to your model, which proposes skills for the workflows
that repeat in them. It writes nothing: 'knack proposals' has the results. Turns are
recorded only after 'knack agent set ID --record-turns'.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			if dryRun {
				return printTurns(ctx, s)
			}
			return runDistill(ctx, s, choice, ifDue)
		}),
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the recorded turns, and send nothing")
	cmd.Flags().BoolVar(&ifDue, "if-due", false, "run only if the curator's interval and quiet hours have passed; for cron")
	return cmd
}

func runDistill(ctx context.Context, s *session, choice modelChoice, ifDue bool) error {
	client, err := s.model(choice)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	d := &app.Distilled{Proposals: []*learn.Proposal{}}
	wait, err := s.app.Claim(ctx, s.agent, app.DistillJob, ifDue, curator.Options{})
	if wait != "" {
		s.note(wait)
	} else if err == nil {
		d, err = s.app.Distill(ctx, s.agent, client)
	}
	if errors.Is(err, learn.ErrTooFewTurns) {
		s.report(err)
		err = nil
	}
	switch {
	case err != nil && len(d.Proposals) == 0:
		return err
	case s.json:
		return cmp.Or(err, printJSON(s.output, d))
	case d.Turns > 0:
		s.block(strings.TrimLeft(strings.TrimSpace(d.Summary)+"\n", "\n"))
		s.line(span{bold, text.Count(len(d.Proposals), "proposal") + " from " + text.Count(d.Turns, "turn")})
		printProposals(s.output, d.Proposals)
	}
	return err
}

func printTurns(ctx context.Context, s *session) error {
	a, err := s.open()
	if err != nil {
		return err
	}
	turns, err := a.Turns(ctx, s.agent)
	switch {
	case err != nil:
		return err
	case s.json:
		return printJSON(s.output, turns)
	case len(turns) == 0:
		s.note("no turn is on record; they are kept after: knack agent set " + s.agent + " --record-turns")
	}
	for _, t := range turns {
		s.block(t.String())
	}
	return nil
}
