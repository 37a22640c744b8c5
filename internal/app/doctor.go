package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/author"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/catalog/search"
	"github.com/knack/knack/internal/client"
	"github.com/knack/knack/internal/shelf/origin"
	"github.com/knack/knack/internal/storage/disk"
	"github.com/knack/knack/internal/text"
)

// Health is the state of an agent's library.
type Health struct {
	Skills int       `json:"skills"`
	Level  Level     `json:"level"` // the worst of the checks
	Checks []Symptom `json:"checks"`
}

// A Symptom is one check of a library, with the skills that fail it.
type Symptom struct {
	Check
	Items []Item `json:"items"`
}

// An Item is one skill, or one group of them, that needs attention.
type Item struct {
	Names   []string `json:"names"`
	Path    string   `json:"path,omitempty"`
	Message string   `json:"message"`
	Remedy  string   `json:"remedy"`
}

func (h *Health) add(c Check, items []Item) {
	h.Checks = append(h.Checks, Symptom{c, append([]Item{}, items...)})
	if c.Level == Blocked || c.Level == Warning && h.Level == OK {
		h.Level = c.Level
	}
}

// tally adds a check that passes if it has no items. The message takes their count.
func (h *Health) tally(topic string, level Level, noun, message string, items []Item) {
	if len(items) == 0 {
		h.add(Check{Topic: topic, Level: OK, Message: "none"}, nil)
	} else {
		h.add(Check{Topic: topic, Level: level, Message: text.Count(len(items), noun) + " " + message}, items)
	}
}

// Doctor examines a catalog. It changes nothing.
func (a *App) Doctor(ctx context.Context, c *catalog.Catalog) (*Health, error) {
	view, err := c.Rescan(ctx)
	if err != nil {
		return nil, err
	}
	h := &Health{Skills: len(view.Skills), Level: OK}
	if c.Settings().Disabled {
		h.add(Check{"settings", Blocked, "skills are disabled: skills.enabled is false", "knack config set skills.enabled true"}, nil)
		return h, nil
	}
	for _, w := range a.Warnings {
		h.add(Check{"settings", Warning, w, "knack config"}, nil)
	}
	damage, trustUnknown := a.damage(ctx, c, view)
	h.tally("damaged", Blocked, "file", "of knack's own that cannot be used", damage)
	edits := a.recoveredEdits(c)
	if edits != nil {
		h.tally("recovered", Warning, "edit", "that could not stay in the skill", edits)
	}
	h.tally("broken", Blocked, "skill", "that cannot be read", broken(view))
	if len(view.Withheld) > 0 {
		h.tally("withheld", Blocked, "skill", "withheld from the agent as dangerous", withheldItems(view))
	}
	h.tally("repaired", Warning, "skill", "that other tools may misread", repaired(view))
	h.tally("shadowed", Warning, "skill", "hidden by a namesake", shadowed(view))
	h.tally("needs", Warning, "skill", "missing a requirement", needy(view))
	h.tally("alike", Warning, "group", "of skills that a model will confuse", alike(view))

	waiting := unreviewed(view)
	if waiting != nil && !trustUnknown {
		message := text.Count(len(waiting), "installed skill") + " that nobody has reviewed"
		h.add(Check{Topic: "trust", Level: Info, Message: message}, waiting)
	}
	shown := exposed(view)
	if shown != nil {
		h.tally("exposed", Warning, "user-only skill", "that some clients show their model", shown)
	}

	a.checkIndex(h, view)
	return h, a.checkClients(ctx, h, view)
}

func broken(view *catalog.View) (items []Item) {
	for _, p := range view.Problems {
		if isRegistry(p) { // it is the database's fault, and told as that
			continue
		}
		f := author.Unreadable(p.Reason)
		remedy := f.Remedy + "; then: knack validate " + text.ShellWord(p.Path)
		if leadsIntoShelf(p.Path) {
			remedy = fmt.Sprintf("its skill is gone; 'knack remove %s' takes the link away, and 'knack install %[1]s' brings the skill back", p.Name)
		}
		items = append(items, Item{[]string{p.Name}, p.Path, p.Path + ": " + f.Message, remedy})
	}
	return items
}

// leadsIntoShelf reports whether a path is a link to nothing, in a folder that knack installs in.
func leadsIntoShelf(path string) bool {
	to, err := os.Readlink(path)
	if !filepath.IsAbs(to) {
		to = filepath.Join(realPath(filepath.Dir(path)), to)
	}
	return err == nil && !disk.Exists(to) && filepath.Base(to) == filepath.Base(path) && disk.Exists(filepath.Join(filepath.Dir(to), origin.StateDir))
}

func repaired(view *catalog.View) (items []Item) {
	for _, s := range view.Skills {
		message := "it has no description, so its first line stands in"
		if len(s.Warnings) > 0 {
			message = s.Warnings[0].String()
		} else if !s.Summarized {
			continue
		}
		items = append(items, Item{[]string{s.Name}, s.Location(), s.Name + ": " + message, "knack validate --fix " + pathOrName(s)})
	}
	return items
}

// pathOrName names a skill in a command that works without this one's flags.
func pathOrName(s *catalog.Skill) string {
	if filepath.IsAbs(s.Location()) {
		return text.ShellWord(s.Location())
	}
	return s.Name
}

func shadowed(view *catalog.View) (items []Item) {
	for _, s := range view.Skills {
		for _, lower := range s.Shadows {
			remedy := fmt.Sprintf("rename or remove one; compare with: diff -r %s %s", pathOrName(s), pathOrName(lower))
			if lower.Tier == catalog.Bundled {
				remedy = "nothing, if yours is meant to replace it; see: knack why " + s.Name
			}
			items = append(items, Item{[]string{s.Name}, lower.Location(),
				fmt.Sprintf("%s: the %s copy hides the %s one at %s", s.Name, s.Tier, lower.Tier, lower.Location()), remedy})
		}
	}
	return items
}

func needy(view *catalog.View) (items []Item) {
	check := view.Checker()
	for _, s := range view.Skills {
		var remedies []string
		needs := check.Missing(s.Requires)
		for _, need := range needs {
			remedies = append(remedies, remedyFor(need))
		}
		if needs != nil {
			items = append(items, Item{[]string{s.Name}, s.Location(), s.Name + ": " + needs.String(), strings.Join(remedies, "; ")})
		}
	}
	return items
}

// alike compares descriptions, since they are all that a model chooses by.
func alike(view *catalog.View) (items []Item) {
	skills := slices.Collect(view.Visible(catalog.Model))
	descriptions := make([]string, len(skills))
	for i, s := range skills {
		descriptions[i] = s.Description
	}
	groups := search.Alike(descriptions)
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	for _, group := range groups {
		names := make([]string, len(group))
		for i, id := range group {
			names[i] = skills[id].Name
		}
		shown := names
		if len(names) > 3 {
			shown = []string{names[0], names[1], fmt.Sprintf("%d more", len(names)-2)}
		}
		items = append(items, Item{Names: names, Message: text.List(shown, "and") + " have nearly the same description",
			Remedy: fmt.Sprintf("say in each when it applies, or keep one; compare with: diff -r %s %s", pathOrName(skills[group[0]]), pathOrName(skills[group[1]]))})
	}
	return items
}

func unreviewed(view *catalog.View) (items []Item) {
	for _, s := range view.Skills {
		if s.Trust() == catalog.Community {
			items = append(items, Item{[]string{s.Name}, s.Location(), s.Name, "knack review " + s.Name})
		}
	}
	return items
}

// exposed finds the user-only skills that lack a spelling which some client would honour.
func exposed(view *catalog.View) (items []Item) {
	for _, s := range view.Skills {
		if !s.UserOnly || !strings.Contains(filepath.ToSlash(s.Location()), "/skills/") {
			continue
		}
		if loaded, err := view.Load(s.Name, catalog.Person); err == nil {
			// The last gap is of the clients that honour none.
			if gaps := client.HidingGaps(loaded.Skill); len(gaps) > 1 {
				items = append(items, Item{[]string{s.Name}, s.Location(), s.Name + ": " + gaps[0].Message, gaps[0].Remedy})
			}
		}
	}
	return items
}
