package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author/doctor"
	"github.com/knack/knack/internal/text"
)

type doctorOptions struct {
	session     *session
	all, strict bool
}

func newDoctor(s *session) *cobra.Command {
	opts := &doctorOptions{session: s}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the agent's skills and knack's own files for problems",
		Long: `Report broken and repaired skills, skills hidden by another of the same name, missing
requirements, skills that a model will confuse, the size of the index, and damage to
knack's own files. Each problem comes with its remedy, and nothing is changed.
Exits 1 if a skill or one of knack's files cannot be read.

After 'knack usage --from-clients', it also says what unused skills cost in every prompt.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runDoctor(ctx, opts)
		}),
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "show every affected skill, not only the first few")
	cmd.Flags().BoolVar(&opts.strict, "strict", false, "exit 1 on warnings too")
	return s.readsSkills(cmd)
}

func runDoctor(ctx context.Context, opts *doctorOptions) error {
	s := opts.session
	skills, err := s.catalog(ctx)
	if err != nil {
		return err
	}
	d := s.app.Doctor()
	d.Agent = s.agent
	health, err := d.Examine(ctx, skills)
	if err != nil {
		return err
	}

	if err := printResult(s.output, health, opts.printHealth); err != nil {
		return err
	}
	if health.Level == doctor.Blocked || health.Level == doctor.Warning && opts.strict {
		return errReported
	}
	return nil
}

func (opts *doctorOptions) printHealth(out *output, health *doctor.Health) {
	const indent = "      "
	out.line(bold(fmt.Sprintf("The agent %s has %s.", opts.session.agent, text.Count(health.Skills, "skill"))))

	topicWidth := 0
	for _, check := range health.Checks {
		topicWidth = max(topicWidth, len(check.Topic))
	}

	limit := itemsPerCheck(health)
	hidden := 0
	for _, check := range health.Checks {
		printCheck(out, check.Check, topicWidth)

		shown := check.Items
		if !opts.all {
			shown = shown[:min(limit, len(shown))]
		}
		for _, item := range shown {
			out.line(plain(indent + out.fit(out.short(item.Message), len(indent))))
			out.line(dim(indent + "→ " + out.short(item.Remedy)))
		}
		hidden += len(check.Items) - len(shown)
	}

	if hidden > 0 {
		out.line(dim(text.Number(hidden) + " more: knack doctor --all"))
	}
}

// itemsPerCheck shares a screen evenly among the checks, and gives each at least one item.
func itemsPerCheck(health *doctor.Health) int {
	const room = 8 // items, of two lines each
	for each := room; each > 1; each-- {
		shown := 0
		for _, check := range health.Checks {
			shown += min(each, len(check.Items))
		}
		if shown <= room {
			return each
		}
	}
	return 1
}
