package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/skill"
)

// A LibraryInput chooses some of an agent's skills.
type LibraryInput struct {
	Scoped
	Paging
	Query string `query:"q" maxLength:"2000"`
	Tier  string `query:"tier"`
	Only  string `query:"only" enum:"community,reviewed,official,user-only,stale,missing,pinned,warnings,disabled"`
	All   bool   `query:"all" doc:"Include shadowed skills, and without q also withheld and archived skills."`
}

// A Library is a page of an agent's skills: the best first, or without a query by name.
type Library struct {
	Skills   []Row             `json:"skills"`
	Matching int               `json:"matching"`
	Total    int               `json:"total"`
	Bundled  int               `json:"bundled" doc:"How many of the total come with knack."`
	Problems []catalog.Problem `json:"problems"`
	Withheld []Row             `json:"withheld,omitempty" doc:"Skills kept from the agent as dangerous."`
	Warnings []string          `json:"warnings,omitempty" doc:"Why some skills may be missing."`
	Commons  string            `json:"commons,omitempty" doc:"For an admin: the commons folder, if agents read it."`
}

// GetLibrary lists or searches an agent's skills for a person, and so includes user-only skills.
var GetLibrary = define(&Route[LibraryInput, Library]{
	ID:      "get-library",
	Method:  "GET",
	Path:    "/api/agents/{agentId}/library",
	Role:    Owner,
	Summary: "List or search all of an agent's skills",
	Handle:  getLibrary,
})

func getLibrary(ctx context.Context, c *Call, in *LibraryInput) (Library, error) {
	r, err := c.reading(ctx)
	if err != nil {
		return Library{}, err
	}
	rows := c.describer(ctx, r)

	searching := strings.TrimSpace(in.Query) != ""
	skills := r.view.Skills
	if searching {
		skills, err = matching(ctx, r.view, in.Query)
		if err != nil {
			return Library{}, err
		}
	}
	if in.All {
		skills = withShadowed(skills)
	}
	if in.All && !searching {
		skills = append(skills, r.view.Withheld...)
	}
	if in.All && !searching && !r.catalog.Pinned() {
		archived, err := c.App.Catalogs.Archived(ctx, c.Agent)
		if err != nil {
			return Library{}, err
		}
		rows.markArchived(archived)
		skills = append(skills, archived...)
	}
	skills = in.filter(skills, rows)

	library := Library{Matching: len(skills), Total: len(r.view.Skills), Problems: r.problems(), Warnings: r.warnings()}
	for _, s := range r.view.Skills {
		if s.Tier == catalog.Bundled {
			library.Bundled++
		}
	}
	rows.addWithheld(&library)
	if c.Caller.Role == Admin && c.App.Config.Skills.Scope != config.Scoped {
		library.Commons = c.App.Config.Commons.Path
	}

	// A name is a key only while each skill has its own. The whole list is in order already.
	if searching || in.All || in.Paging == (Paging{}) {
		skills, err = pageRanked(c, in.Paging, skills)
	} else {
		skills, err = page(c, in.Paging, skills, func(s *catalog.Skill) string { return s.Name })
	}
	if err != nil {
		return Library{}, err
	}

	library.Skills = make([]Row, len(skills))
	for i, s := range skills {
		library.Skills[i] = rows.describe(s)
	}
	return library, nil
}

// withShadowed returns skills, each followed by the skills that it shadows.
func withShadowed(skills []*catalog.Skill) []*catalog.Skill {
	all := make([]*catalog.Skill, 0, len(skills))
	for _, s := range skills {
		all = append(all, s)
		all = append(all, s.Shadows...)
	}
	return all
}

// A describer turns skills into the rows of one call's answer.
type describer struct {
	*reading
	check    *catalog.Checker
	pins     map[string]bool
	stateOf  func(*catalog.Skill) curator.State
	archived map[*catalog.Skill]bool
}

func (c *Call) describer(ctx context.Context, r *reading) *describer {
	return &describer{
		reading: r,
		check:   c.checker(ctx, r),
		pins:    c.App.Curators.Pins(c.Agent),
		stateOf: c.App.Curators.States(ctx, c.Agent),
	}
}

func (d *describer) markArchived(skills []*catalog.Skill) {
	d.archived = make(map[*catalog.Skill]bool, len(skills))
	for _, s := range skills {
		d.archived[s] = true
	}
}

func (d *describer) addWithheld(library *Library) {
	for _, s := range d.view.Withheld {
		row := d.describe(s)
		warning := fmt.Sprintf("withheld %s: %s; run: knack review %s", row.Path, row.Withheld, row.Name)
		library.Withheld = append(library.Withheld, row)
		library.Warnings = append(library.Warnings, warning)
	}
	for _, r := range d.view.Recalled {
		library.Warnings = append(library.Warnings, fmt.Sprintf("left out %s: %s", d.describe(r.Skill).Path, r.Why()))
	}
}

func (d *describer) describe(s *catalog.Skill) Row {
	state := curator.Archived
	if !d.archived[s] {
		state = d.stateOf(s)
	}
	return d.publicRow(RowOf(d.view, d.check, s, state, d.pins))
}

func (in *LibraryInput) filter(skills []*catalog.Skill, rows *describer) []*catalog.Skill {
	if in.Tier == "" && in.Only == "" {
		return skills
	}
	var kept []*catalog.Skill
	for _, s := range skills {
		inTier := in.Tier == "" || string(s.Tier) == in.Tier
		if inTier && (in.Only == "" || in.keeps(rows.describe(s))) {
			kept = append(kept, s)
		}
	}
	return kept
}

func (in *LibraryInput) keeps(r Row) bool {
	switch in.Only {
	case "user-only":
		return r.UserOnly
	case "disabled":
		return r.Disabled != catalog.Nowhere
	case "stale":
		return r.State == curator.Stale
	case "missing":
		return len(r.Missing) > 0
	case "pinned":
		return r.Pinned
	case "warnings":
		return len(r.Warnings) > 0
	}
	return string(r.Trust) == in.Only
}

// matching returns the skills that match a query. The names that contain the query come first, since a name that
// is being typed is not yet a word that the search could find.
func matching(ctx context.Context, view *catalog.View, query string) ([]*catalog.Skill, error) {
	matches, _, err := view.Search(ctx, query, catalog.Person, len(view.Skills))
	if err != nil {
		return nil, err
	}
	slug := skill.Slug(query)
	inName := func(s *catalog.Skill) bool { return slug != "" && strings.Contains(s.Name, slug) }

	var named, others []*catalog.Skill
	ranked := make(map[*catalog.Skill]bool, len(matches))
	for _, m := range matches {
		ranked[m.Skill] = true
		if inName(m.Skill) {
			named = append(named, m.Skill)
		} else {
			others = append(others, m.Skill)
		}
	}
	for _, s := range view.Skills {
		if !ranked[s] && inName(s) {
			named = append(named, s)
		}
	}
	return append(named, others...), nil
}
