package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/text"
)

func newIndex(s *session) *cobra.Command {
	return s.servesClient(s.readsSkills(&cobra.Command{
		Use:   "index",
		Short: "Print the index that the model sees",
		Long: `Print the <available_skills> block for a system prompt. It never exceeds
skills.index_budget, and is the same text for as long as the skills are.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runIndex(ctx, s) }),
	}))
}

type indexReport struct {
	Text       string `json:"text"`
	Characters int    `json:"characters"`
	Budget     int    `json:"budget"`
	Listed     int    `json:"listed"`
	Omitted    int    `json:"omitted"`
}

func runIndex(ctx context.Context, s *session) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	view, err := s.wholeView(ctx)
	if err != nil {
		return err
	}
	omit, err := s.app.OmitFor(ctx, client)
	if err != nil {
		return err
	}
	index := view.Index(omit)
	if s.json {
		return printJSON(s.output, indexReport{index.Text, text.Length(index.Text), s.app.Config.Skills.IndexBudget, index.Listed(), index.Omitted})
	}
	s.block(index.Text)
	return nil
}
