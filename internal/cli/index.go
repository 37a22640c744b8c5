package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

func newIndex(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "index",
		Short: "Print the list of skills that the model sees",
		Long: `Print the <available_skills> block for a system prompt. It never exceeds the setting
skills.index_budget, and its text changes only when the skills do.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runIndex(ctx, s.reader())
		}),
	}
	s.readsSkills(cmd)
	return s.servesClient(cmd)
}

type indexReport struct {
	Text       string `json:"text"`
	Characters int    `json:"characters"`
	Budget     int    `json:"budget"`
	Listed     int    `json:"listed"`
	Omitted    int    `json:"omitted"`
}

func runIndex(ctx context.Context, b backend) error {
	index, err := call(ctx, b, api.GetIndexCost, b.scope())
	if err != nil {
		return err
	}

	b.out.warnAll(index.Warnings)
	if !b.out.json {
		b.out.block(index.Text)
		return nil
	}
	return printJSON(b.out, indexReport{
		Text:       index.Text,
		Characters: index.Characters,
		Budget:     index.Budget,
		Listed:     index.Listed,
		Omitted:    index.Omitted,
	})
}
