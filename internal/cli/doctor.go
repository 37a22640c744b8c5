package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/text"
)

type doctorOptions struct{ all, strict bool }

func newDoctor(s *session) *cobra.Command {
	var opts doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the library's health",
		Long: `Report broken and repaired skills, shadowing, missing requirements, skills that
will be confused, what listing them costs, and damage to knack's own files, each
with its remedy. It changes nothing, and exits 1 if a skill or such a file cannot be read.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error { return runDoctor(ctx, s, opts) }),
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "show every skill concerned, not only the first")
	cmd.Flags().BoolVar(&opts.strict, "strict", false, "exit 1 on warnings too")
	return s.readsSkills(cmd)
}

func runDoctor(ctx context.Context, s *session, opts doctorOptions) error {
	c, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	h, err := s.app.Doctor().Examine(ctx, c)
	if err != nil {
		return err
	}
	if s.json {
		err = printJSON(s.output, h)
	} else {
		printHealth(s.output, s.agent, h, opts.all)
	}
	if err == nil && (h.Level == doctor.Blocked || h.Level == doctor.Warning && opts.strict) {
		return errReported
	}
	return err
}

func printHealth(o *output, agent string, h *doctor.Health, all bool) {
	o.line(span{bold, fmt.Sprintf("The agent %s has %s.", agent, text.Count(h.Skills, "skill"))})
	width, hidden := 0, 0
	for _, c := range h.Checks {
		width = max(width, len(c.Topic))
	}
	each := itemsPerCheck(h)
	for _, c := range h.Checks {
		printCheck(o, c.Check, width)
		shown := c.Items
		if !all {
			shown = shown[:min(each, len(shown))]
		}
		for _, item := range shown {
			o.line(span{plain, "      " + o.fit(o.short(item.Message), 6)})
			o.line(span{dim, "      → " + o.short(item.Remedy)})
		}
		hidden += len(c.Items) - len(shown)
	}
	if hidden > 0 {
		o.line(span{dim, fmt.Sprintf("%s more: knack doctor --all", text.Number(hidden))})
	}
}

// itemsPerCheck shares a screen evenly, and gives each check at least one item.
func itemsPerCheck(h *doctor.Health) int {
	const room = 8 // of two lines each
	for each := room; each > 1; each-- {
		shown := 0
		for _, c := range h.Checks {
			shown += min(each, len(c.Items))
		}
		if shown <= room {
			return each
		}
	}
	return 1
}
