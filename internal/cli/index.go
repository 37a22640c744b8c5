package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
)

type indexOptions struct {
	reader
}

func newIndex(s *session) *cobra.Command {
	opts := &indexOptions{reader: s.reader()}
	return s.servesClient(s.readsSkills(&cobra.Command{
		Use:   "index",
		Short: "Print the index that the model sees",
		Long: `Print the <available_skills> block for a system prompt. It never exceeds
skills.index_budget, and is the same text for as long as the skills are.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runIndex(ctx, opts) }),
	}))
}

type indexReport struct {
	Text       string `json:"text"`
	Characters int    `json:"characters"`
	Budget     int    `json:"budget"`
	Listed     int    `json:"listed"`
	Omitted    int    `json:"omitted"`
}

func runIndex(ctx context.Context, opts *indexOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	index, err := api.GetIndexCost.Call(ctx, client, opts.scope())
	if err != nil {
		return err
	}

	opts.out.warnAll(index.Warnings)
	if !opts.out.json {
		opts.out.block(index.Text)
		return nil
	}
	return printJSON(opts.out, indexReport{
		Text:       index.Text,
		Characters: index.Characters,
		Budget:     index.Budget,
		Listed:     index.Listed,
		Omitted:    index.Omitted,
	})
}
