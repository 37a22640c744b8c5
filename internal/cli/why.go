package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
)

func newWhy(s *session) *cobra.Command {
	return s.servesClient(s.readsSkills(&cobra.Command{
		Use:   "why NAME",
		Short: "Explain why an agent can or cannot use a skill",
		Long: `Say where a skill was found or looked for, what it shadows, what had to be
repaired, what it lacks, and whether the model sees it. Exits 1 if no readable
skill has the name.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE:              s.run(func(ctx context.Context, args []string) error { return runWhy(ctx, s, args[0]) }),
	}))
}

func runWhy(ctx context.Context, s *session, name string) error {
	client, err := s.client()
	if err != nil {
		return err
	}
	c, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	x, err := s.app.Why(ctx, s.agent, c, name, client)
	if err != nil {
		return err
	}
	if s.json {
		err = printJSON(s.output, x)
	} else {
		verdict := span{green, " can use "}
		if !x.Usable {
			verdict = span{red, " cannot use "}
		}
		s.line(span{plain, "The agent " + s.agent}, verdict, span{bold, x.Name}, span{plain, "."})
		printChecks(s.output, x.Checks)
	}
	if err == nil && !x.Found {
		return errReported
	}
	return err
}

var levelMarks = map[app.Level]span{
	app.Info: {plain, "    "}, app.OK: {green, "  ✓ "}, app.Warning: {yellow, "  ! "}, app.Blocked: {red, "  ✗ "},
}

func printChecks(o *output, checks []app.Check) {
	width := 0
	for _, c := range checks {
		width = max(width, len(c.Topic))
	}
	for _, c := range checks {
		printCheck(o, c, width)
	}
}

func printCheck(o *output, c app.Check, topicWidth int) {
	o.line(levelMarks[c.Level], span{bold, pad(c.Topic, topicWidth)}, span{plain, o.short(c.Message)})
	if c.Remedy != "" {
		o.line(span{plain, "    " + pad("", topicWidth)}, span{dim, "→ " + o.short(c.Remedy)})
	}
}
