package doctor

import (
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

// Each function in this file returns the skills of a view that have one kind of fault.

func itemFor(s *catalog.Skill, message, remedy string) Item {
	return Item{Names: []string{s.Name}, Path: s.Location(), Message: s.Name + ": " + message, Remedy: remedy}
}

// pathOrName names a skill in a command that works without the flags of the present command.
func pathOrName(s *catalog.Skill) string {
	if filepath.IsAbs(s.Location()) {
		return text.ShellWord(s.Location())
	}
	return s.Name
}

func compareCommand(a, b *catalog.Skill) string {
	return "diff -r " + pathOrName(a) + " " + pathOrName(b)
}

func reviewCommand(s *catalog.Skill) string { return "knack review " + s.Name }

func broken(view *catalog.View) []Item {
	var items []Item
	for _, problem := range view.Problems {
		if isDatabaseProblem(problem) { // which is reported as damage
			continue
		}

		finding := author.Unreadable(problem.Reason)
		remedy := finding.Remedy + "; then: knack validate " + text.ShellWord(problem.Path)
		if isLinkToRemovedSkill(problem.Path) {
			remedy = fmt.Sprintf("its skill is gone; 'knack remove %s' takes the link away, "+
				"and 'knack install %[1]s' brings the skill back", problem.Name)
		}
		items = append(items, Item{
			Names:   []string{problem.Name},
			Path:    problem.Path,
			Message: problem.Path + ": " + finding.Message,
			Remedy:  remedy,
		})
	}
	return items
}

// isLinkToRemovedSkill reports whether a path is a link to a missing namesake in a folder that knack installs in.
func isLinkToRemovedSkill(path string) bool {
	target, err := os.Readlink(path)
	if err != nil {
		return false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(disk.RealPath(filepath.Dir(path)), target)
	}

	isManaged := disk.Exists(filepath.Join(filepath.Dir(target), origin.StateDir))
	return isManaged && !disk.Exists(target) && filepath.Base(target) == filepath.Base(path)
}

func withheld(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Withheld {
		remedy := "delete " + pathOrName(s) + ", or read it and decide with: " + reviewCommand(s)
		items = append(items, itemFor(s, s.WhyWithheld(), remedy))
	}
	return items
}

func repaired(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Skills {
		var message string
		switch {
		case len(s.Warnings) > 0:
			message = s.Warnings[0].String()
		case s.Summarized:
			message = "it has no description, so its first line stands in"
		default:
			continue
		}
		items = append(items, itemFor(s, message, "knack validate --fix "+pathOrName(s)))
	}
	return items
}

func shadowed(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Skills {
		for _, lower := range s.Shadows {
			remedy := "rename or remove one; compare with: " + compareCommand(s, lower)
			if lower.Tier == catalog.Bundled {
				remedy = "nothing, if yours is meant to replace it; see: knack why " + s.Name
			}
			message := fmt.Sprintf("the %s copy hides the %s one at %s", s.Tier, lower.Tier, lower.Location())
			items = append(items, itemFor(lower, message, remedy))
		}
	}
	return items
}

func lackingRequirements(view *catalog.View) []Item {
	var items []Item
	checker := view.Checker()
	for _, s := range view.Skills {
		needs := checker.Missing(s.Requires)
		if len(needs) == 0 {
			continue
		}

		remedies := make([]string, len(needs))
		for i, need := range needs {
			remedies[i] = remedyFor(need)
		}
		items = append(items, itemFor(s, needs.String(), strings.Join(remedies, "; ")))
	}
	return items
}

func remedyFor(need catalog.Need) string {
	var remedy string
	switch need.Kind {
	case "variable":
		remedy = "set it where knack runs: export " + text.ShellWord(need.Name) + "=..."
	case "command":
		remedy = "install " + need.Name + ", or add it to PATH"
	case "skill":
		remedy = "add the skill " + need.Name
	case "platform":
		remedy = "use the skill on " + need.Name
	}

	if need.Help != "" {
		remedy += " (" + text.Shorten(need.Help, 200) + ")"
	}
	return remedy
}

// alike compares descriptions, since they are all that a model chooses by. The largest group comes first.
func alike(view *catalog.View) []Item {
	skills := slices.Collect(view.Visible(catalog.Model))
	descriptions := make([]string, len(skills))
	for i, s := range skills {
		descriptions[i] = s.Description
	}
	groups := search.Alike(descriptions)
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })

	var items []Item
	for _, group := range groups {
		names := make([]string, len(group))
		for i, at := range group {
			names[i] = skills[at].Name
		}
		shown := names
		if len(names) > 3 {
			shown = []string{names[0], names[1], fmt.Sprintf("%d more", len(names)-2)}
		}

		compare := compareCommand(skills[group[0]], skills[group[1]])
		items = append(items, Item{
			Names:   names,
			Message: text.List(shown, "and") + " have nearly the same description",
			Remedy:  "say in each when it applies, or keep one; compare with: " + compare,
		})
	}
	return items
}

func unreviewed(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Skills {
		if s.Trust() == catalog.Community {
			items = append(items, Item{
				Names:   []string{s.Name},
				Path:    s.Location(),
				Message: s.Name,
				Remedy:  reviewCommand(s),
			})
		}
	}
	return items
}

// exposed finds the user-only skills that lie where clients read, and lack the spelling of
// "user-only" that some client would honour.
func exposed(view *catalog.View) []Item {
	var items []Item
	for _, s := range view.Skills {
		if !s.UserOnly || !strings.Contains(filepath.ToSlash(s.Location()), "/skills/") {
			continue
		}
		loaded, err := view.Load(s.Name, catalog.Person)
		if err != nil {
			continue
		}

		gaps := client.SpellingGaps(loaded.Skill)
		if len(gaps) > 0 {
			items = append(items, itemFor(s, gaps[0].Message, gaps[0].Remedy))
		}
	}
	return items
}
