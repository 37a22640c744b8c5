package api

import (
	"context"
	"math"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
)

// A SearchInput has its query in the body, since a whole task can be too long for an address.
type SearchInput struct {
	Scoped
	Paging
	Body SearchRequest
}

// A SearchRequest says what to look for, and among which skills.
type SearchRequest struct {
	Query     string `json:"query"`
	All       bool   `json:"all,omitempty" doc:"Include user-only skills, which the model cannot find."`
	Installed bool   `json:"installed,omitempty" doc:"Leave out skills that are not installed."`
}

// A SearchResult is a page of matches, the best first.
type SearchResult struct {
	Matches  []Match  `json:"matches"`
	Warnings []string `json:"warnings,omitempty" doc:"Why some skills may be missing."`
}

// A Match is a skill that the agent has, or one that could be installed.
type Match struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Score       float64      `json:"score"`
	Installed   bool         `json:"installed"`
	Tier        catalog.Tier `json:"tier,omitempty"`
	Path        string       `json:"path,omitempty"`
	Tap         string       `json:"tap,omitempty"`
	Source      string       `json:"source,omitempty"`
	Plugin      bool         `json:"plugin,omitempty" doc:"The name means a tap's plugin, and not one skill."`
	Missing     []string     `json:"missing"`
	Marks       []string     `json:"marks,omitempty"`
}

// Search ranks skills as the model's list_skills tool does. It changes nothing.
var Search = define(&Route[SearchInput, SearchResult]{
	ID:      "search-skills",
	Method:  "POST",
	Path:    "/api/agents/{agentId}/search",
	Role:    Owner,
	Summary: "Search an agent's skills and the bundled registry, and for an admin also the taps",
	Handle:  search,
})

func search(ctx context.Context, c *Call, in *SearchInput) (SearchResult, error) {
	r, err := c.reading(ctx)
	if err != nil {
		return SearchResult{}, err
	}
	result := SearchResult{Matches: []Match{}, Warnings: r.warnings()}

	var offers []source.Offer
	if !in.Body.Installed {
		var warnings []string
		offers, warnings = c.offers(ctx)
		result.Warnings = append(result.Warnings, warnings...)
	}

	who := catalog.Model
	if in.Body.All {
		who = catalog.Person
	}
	wanted := in.reach(len(r.view.Skills) + len(offers))
	found, total, err := install.Search(ctx, r.view, offers, in.Body.Query, who, wanted)
	if err != nil {
		return SearchResult{}, err
	}
	found, err = pageRanked(c, in.Paging, found)
	if err != nil {
		return SearchResult{}, err
	}
	c.Page.Total = total

	check := c.checker(ctx, r)
	for _, f := range found {
		result.Matches = append(result.Matches, r.matchOf(f, check))
	}
	return result, ctx.Err()
}

// offers returns what could be installed, and a warning for each tap that did not answer.
// A tap may be a path or an address that only the gateway reaches, so taps are an admin's.
func (c *Call) offers(ctx context.Context) (offers []source.Offer, warnings []string) {
	if c.Caller.Role != Admin || !c.App.HasStore() && !c.hasPolicy() {
		return source.Bundled(), nil
	}
	m, err := c.attendedManager(ctx)
	if err != nil {
		return source.Bundled(), []string{"no tap was searched: " + err.Error()}
	}

	offers, unreachable := m.Offers(ctx)
	for _, err := range unreachable {
		warnings = append(warnings, err.Error())
	}
	return offers, warnings
}

// hasPolicy reports whether a knack.yaml applies here, which may name taps before there is any database.
func (c *Call) hasPolicy() bool {
	policies, err := c.App.Gates.WithoutStore().PoliciesIn(c.App.Folders.Project())
	return err != nil || len(policies) > 0
}

func (r *reading) matchOf(f install.Found, check *catalog.Checker) Match {
	match := Match{
		Name:        f.Name,
		Description: f.Description,
		Score:       math.Ceil(f.Score*1000) / 1000, // upwards, so that no match has 0
		Missing:     []string{},
	}
	if f.Skill == nil {
		match.Tap = f.Offer.Tap
		match.Plugin = f.Offer.IsPlugin
		match.Source = source.Redact(f.Offer.Spec.String())
		return match
	}

	needs := check.Missing(f.Skill.Requires)
	match.Installed = true
	match.Tier = f.Skill.Tier
	match.Path = r.public(f.Skill.Location())
	match.Missing = needs.Names()
	match.Marks = MarksOf(f.Skill, needs)
	return match
}
