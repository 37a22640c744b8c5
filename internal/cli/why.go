package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/doctor"
)

type whyOptions struct {
	reader
	name string
}

func newWhy(s *session) *cobra.Command {
	opts := &whyOptions{reader: s.reader()}
	return s.servesClient(s.readsSkills(&cobra.Command{
		Use:   "why NAME",
		Short: "Explain why an agent can or cannot use a skill",
		Long: `Say where a skill was found or looked for, what it shadows, what had to be
repaired, what it lacks, and whether the model sees it. Exits 1 if no readable
skill has the name.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runWhy(ctx, opts)
		}),
	}))
}

func runWhy(ctx context.Context, opts *whyOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	why, err := api.Why.Call(ctx, client, api.NameInput{Scoped: opts.scope(), Name: opts.name})
	if err != nil {
		return err
	}

	if opts.out.json {
		err = printJSON(opts.out, why.Explanation)
	} else {
		printExplanation(opts.out, why)
	}
	if err == nil && !why.Found {
		return errReported
	}
	return err
}

func printExplanation(out *output, why api.Explained) {
	verdict := span{green, " can use "}
	if !why.Usable {
		verdict = span{red, " cannot use "}
	}
	out.line(span{plain, "The agent " + why.Agent}, verdict, span{bold, why.Name}, span{plain, "."})
	printChecks(out, why.Checks)
}

var levelMarks = map[doctor.Level]span{
	doctor.Info: {plain, "    "}, doctor.OK: {green, "  ✓ "}, doctor.Warning: {yellow, "  ! "}, doctor.Blocked: {red, "  ✗ "},
}

func printChecks(o *output, checks []doctor.Check) {
	width := 0
	for _, c := range checks {
		width = max(width, len(c.Topic))
	}
	for _, c := range checks {
		printCheck(o, c, width)
	}
}

func printCheck(o *output, c doctor.Check, topicWidth int) {
	o.line(levelMarks[c.Level], span{bold, pad(c.Topic, topicWidth)}, span{plain, o.short(c.Message)})
	if c.Remedy != "" {
		o.line(span{plain, "    " + pad("", topicWidth)}, span{dim, "→ " + o.short(c.Remedy)})
	}
}
