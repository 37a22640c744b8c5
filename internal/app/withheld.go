package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/skill"
)

func reviewCommand(s *catalog.Skill) string { return "knack review " + s.Name }

// explainWithheld tells of each withheld skill that a name could have meant, and reports whether there is one.
func (x *Explanation) explainWithheld(view *catalog.View, name string, level Level) bool {
	first := view.FindWithheld(name)
	if first == nil {
		return false
	}

	for _, s := range view.Withheld {
		if s.Name == first.Name {
			message := fmt.Sprintf("the %s skill at %s is withheld: %s", s.Tier, s.Location(), s.WhyWithheld())
			x.add("withheld", level, message, reviewCommand(s))
		}
	}
	return true
}

func withheldItems(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Withheld {
		items = append(items, Item{
			Names:   []string{s.Name},
			Path:    s.Location(),
			Message: s.Name + ": " + s.WhyWithheld(),
			Remedy:  "delete " + pathOrName(s) + ", or read it and decide with: " + reviewCommand(s),
		})
	}
	return items
}

// Verify checks the named skills, or without names all: installed ones against their records, those that
// agents wrote for edits, and any for being withheld. With onlyManaged it keeps to the manager's shelves.
func (a *App) Verify(
	ctx context.Context, agent string, m *install.Manager, names []string, onlyManaged bool,
) (*install.Report, error) {
	c, err := a.Catalog(agent)
	if err != nil {
		return nil, err
	}
	view, err := c.Rescan(ctx, names...)
	if err != nil {
		return nil, err
	}

	var withheld []*catalog.Skill
	rest := slices.Clone(names)
	for _, s := range view.Withheld {
		isNamed := func(name string) bool { return skill.Slug(name) == s.Name || view.FindWithheld(name) == s }
		isItsShelf := func(managed install.Shelf) bool { return managed.Location() == s.Shelf.Path(".") }
		if len(names) > 0 && !slices.ContainsFunc(names, isNamed) {
			continue
		}
		if onlyManaged && !slices.ContainsFunc(m.Shelves, isItsShelf) {
			continue
		}
		withheld = append(withheld, s)
		rest = slices.DeleteFunc(rest, isNamed)
	}

	report := &install.Report{}
	if len(names) == 0 || len(rest) > 0 {
		report, err = m.Verify(ctx, rest)
		if err != nil {
			return report, err
		}
	}
	if len(names) == 0 {
		var authored *install.Report
		authored, err = m.VerifyAuthored(ctx)
		report.Add(authored)
	}
	for _, s := range withheld {
		markWithheld(report, s)
	}
	return report, err
}

// markWithheld fails a skill's outcome, and adds one if it has none. Any drift stays in the message.
func markWithheld(report *install.Report, s *catalog.Skill) {
	i := slices.IndexFunc(report.Skills, func(o *install.Outcome) bool { return o.Path == s.Location() })
	if i < 0 {
		i = len(report.Skills)
		report.Skills = append(report.Skills, &install.Outcome{Name: s.Name, Path: s.Location()})
	}

	outcome := report.Skills[i]
	message := fmt.Sprintf("%s is withheld: %s; run: %s", s.Location(), s.WhyWithheld(), reviewCommand(s))
	if outcome.Error != "" {
		message += "; also, " + outcome.Error
	}
	outcome.Status = install.Withheld
	outcome.Error = message
}
