package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/skill"
)

// VerifyAll checks the named skills, or without names all: installed ones against their records, those that
// agents wrote for edits, and any in the agent's catalog for being withheld. With onlyManaged it keeps to
// the manager's shelves.
func (m *Manager) VerifyAll(
	ctx context.Context, c *catalog.Catalog, names []string, onlyManaged bool,
) (*Report, error) {
	if len(names) == 0 {
		m.IncludePackages()
	}
	view, err := c.Rescan(ctx, names...)
	if err != nil {
		return nil, err
	}

	var withheld []*catalog.Skill
	rest := slices.Clone(names)
	for _, s := range view.Withheld {
		isNamed := func(name string) bool { return skill.Slug(name) == s.Name || view.FindWithheld(name) == s }
		isItsShelf := func(managed Shelf) bool { return managed.Location() == s.Shelf.Path(".") }
		if len(names) > 0 && !slices.ContainsFunc(names, isNamed) {
			continue
		}
		if onlyManaged && !slices.ContainsFunc(m.Shelves, isItsShelf) {
			continue
		}
		withheld = append(withheld, s)
		rest = slices.DeleteFunc(rest, isNamed)
	}

	report := &Report{}
	if len(names) == 0 || len(rest) > 0 {
		report, err = m.Verify(ctx, rest)
		if err != nil {
			return report, err
		}
	}
	if len(names) == 0 {
		var authored *Report
		authored, err = m.VerifyAuthored(ctx)
		report.Add(authored)
	}
	for _, s := range withheld {
		markWithheld(report, s)
	}
	return report, err
}

// markWithheld fails a skill's outcome, and adds one if it has none. Any drift stays in the message.
func markWithheld(report *Report, s *catalog.Skill) {
	i := slices.IndexFunc(report.Skills, func(o *Outcome) bool { return o.Path == s.Location() })
	if i < 0 {
		i = len(report.Skills)
		report.Skills = append(report.Skills, &Outcome{Name: s.Name, Path: s.Location()})
	}

	outcome := report.Skills[i]
	message := fmt.Sprintf("%s is withheld: %s; run: knack review %s", s.Location(), s.WhyWithheld(), s.Name)
	if outcome.Error != "" {
		message += "; also, " + outcome.Error
	}
	outcome.Status = Withheld
	outcome.Error = message
}
