package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/author/doctor"
)

type whyOptions struct {
	backend
	name string
}

func newWhy(s *session) *cobra.Command {
	opts := &whyOptions{backend: s.reader()}
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Explain why an agent can or cannot use a skill",
		Long: `Show where a skill was found or looked for, which skills of the same name it hides, what
had to be repaired, which requirements are missing, and whether the model sees it.
Exits 1 if no readable skill has this name.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			return runWhy(ctx, opts)
		}),
	}
	s.readsSkills(cmd)
	return s.servesClient(cmd)
}

func runWhy(ctx context.Context, opts *whyOptions) error {
	why, err := call(ctx, opts.backend, api.Why, opts.named(opts.name))
	if err != nil {
		return err
	}

	if opts.out.json {
		if err := printJSON(opts.out, why.Explanation); err != nil {
			return err
		}
	} else {
		printExplanation(opts.out, why)
	}
	if !why.Found {
		return errReported
	}
	return nil
}

func printExplanation(out *output, why api.Explained) {
	verdict := green(" can use ")
	if !why.Usable {
		verdict = red(" cannot use ")
	}
	out.line(plain("The agent "+why.Agent), verdict, bold(why.Name), plain("."))
	printChecks(out, why.Checks)
}

var levelMarks = map[doctor.Level]span{
	doctor.Info:    plain("    "),
	doctor.OK:      green("  ✓ "),
	doctor.Warning: yellow("  ! "),
	doctor.Blocked: red("  ✗ "),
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
	o.line(levelMarks[c.Level], bold(pad(c.Topic, topicWidth)), plain(o.short(c.Message)))
	if c.Remedy != "" {
		o.line(plain("    "+pad("", topicWidth)), dim("→ "+o.short(c.Remedy)))
	}
}
