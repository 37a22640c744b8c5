package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/config"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/text"
)

func newList(s *session) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the agent's skills",
		Args:    arity(0, 0),
		RunE:    s.run(func(ctx context.Context, _ []string) error { return runList(ctx, s, all) }),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include shadowed and archived skills")
	return s.readsSkills(cmd)
}

func runList(ctx context.Context, s *session, all bool) error {
	view, err := s.wholeView(ctx)
	if err != nil {
		return err
	}
	skills := view.Skills
	if all {
		skills = nil
		for _, sk := range view.Skills {
			skills = append(append(skills, sk), sk.Shadows...)
		}
	}
	live, pins, stateOf := len(skills), s.app.Pins(s.agent), s.app.States(ctx, s.agent)
	if all && s.refsFile == "" {
		archived, err := s.app.Archived(ctx, s.agent)
		if err != nil {
			return err
		}
		skills = append(skills, archived...)
	}
	state := func(i int) curator.State {
		if i >= live {
			return curator.Archived
		}
		return stateOf(skills[i])
	}
	check := view.Checker()
	if !s.json {
		rows := make([]skillRow, len(skills))
		for i, sk := range skills {
			var more []string
			if state(i) != curator.Active {
				more = append(more, string(state(i)))
			} else if pins[sk.Name] {
				more = append(more, "pinned")
			}
			rows[i] = rowOf(sk, check, more...)
		}
		printList(s, rows)
		return nil
	}
	return printJSONList(s.output, len(skills), func(i int) app.Row { return app.RowOf(view, check, skills[i], state(i), pins) })
}

func printList(s *session, rows []skillRow) {
	if len(rows) == 0 {
		s.note("no skills here; start one with: knack new NAME")
	} else if marked := printRows(s.output, rows); s.columns > 0 {
		summary := text.Count(len(rows), "skill")
		if marked > 0 {
			summary += fmt.Sprintf("; 'knack why NAME' explains the %d with a note", marked)
		}
		s.line(span{dim, summary})
	}
	if settings := s.app.Config; settings.Skills.Scope != config.Scoped && len(s.dirs) == 0 {
		s.line(span{dim, s.short("The commons is " + settings.Commons.Path)})
	}
}

// A skillRow is one line of a list.
type skillRow struct{ name, tier, marks, description string }

func rowOf(sk *catalog.Skill, check *catalog.Checker, marks ...string) skillRow {
	return skillRow{sk.Name, string(sk.Tier), marksOf(sk, check, marks), sk.Description}
}

// printRows returns how many have a note.
func printRows(o *output, rows []skillRow) (marked int) {
	const widestName = 36
	nameWidth, tierWidth := 0, 0
	for _, r := range rows {
		nameWidth, tierWidth = max(nameWidth, min(cells(r.name), widestName)), max(tierWidth, len(r.tier))
	}
	for _, r := range rows {
		name, tier := pad(r.name, nameWidth), pad(r.tier, tierWidth)
		if r.marks != "" {
			marked++
		}
		o.line(span{bold, name}, span{dim, tier}, span{yellow, r.marks}, span{plain, o.fit(r.description, cells(name+tier+r.marks))})
	}
	return marked
}

func marksOf(sk *catalog.Skill, check *catalog.Checker, marks []string) string {
	if sk.ShadowedBy != nil {
		marks = append(marks, "shadowed")
	}
	if len(sk.Shadows) > 0 {
		marks = append(marks, "shadows "+string(sk.Shadows[0].Tier))
	}
	if sk.Trust() == catalog.Community {
		marks = append(marks, "unreviewed")
	}
	if sk.UserOnly {
		marks = append(marks, "user-only")
	}
	if len(sk.Warnings) > 0 {
		marks = append(marks, "repaired")
	}
	if needs := check.Missing(sk.Requires); len(needs) > 0 {
		marks = append(marks, "needs "+needs.String())
	}
	if marks == nil {
		return ""
	}
	return "[" + strings.Join(marks, "; ") + "] "
}
