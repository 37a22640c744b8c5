package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

const (
	defaultMatches = 10
	defaultPage    = 50
	maxPage        = 200
	maxDescription = 1024
)

type listArgs struct {
	Query  string  `json:"query"`
	Limit  float64 `json:"limit"`
	Cursor string  `json:"cursor"`
}

type listedSkill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Missing     []string `json:"missing,omitempty"`
	Untrusted   bool     `json:"untrusted,omitempty"` // its description is a stranger's
}

type listResult struct {
	Skills     []listedSkill `json:"skills"`
	Total      int           `json:"total"`
	NextCursor string        `json:"nextCursor,omitempty"`
}

func listSkills(c *catalog.Catalog) Tool {
	word := Schema{Type: "string"}
	return Tool{
		Name:        "list_skills",
		Description: "Search or page through all skills, including those that the index has no room for. Use it when no listed skill fits the task.",
		InputSchema: Schema{
			Type: "object",
			Properties: map[string]Schema{
				"query":  {Type: "string", Description: "Keywords, or the whole task. The best match comes first. Without it, skills come in name order."},
				"limit":  {Type: "integer", Description: fmt.Sprintf("How many to return, at most %d. The default is %d with a query and %d without.", maxPage, defaultMatches, defaultPage)},
				"cursor": {Type: "string", Description: "The nextCursor of the previous page."},
			},
		},
		OutputSchema: &Schema{
			Type: "object",
			Properties: map[string]Schema{
				"skills": {Type: "array", Items: &Schema{
					Type:       "object",
					Properties: map[string]Schema{"name": word, "description": word, "missing": {Type: "array", Items: &word}, "untrusted": {Type: "boolean"}},
					Required:   []string{"name", "description"},
				}},
				"total":      {Type: "integer"},
				"nextCursor": word,
			},
			Required: []string{"skills", "total"},
		},
		ReadOnly: true,
		Call:     typed(c, list),
	}
}

func list(ctx context.Context, view *catalog.View, args listArgs) (Result, error) {
	if args.Limit < 0 {
		return Result{}, fault.Invalidf("limit cannot be negative")
	}
	limit := int(min(args.Limit, maxPage))
	if strings.TrimSpace(args.Query) != "" {
		page, total, next, err := view.SearchPage(ctx, args.Query, args.Cursor, cmp.Or(limit, defaultMatches))
		if err != nil {
			return Result{}, err
		}
		return describe(view, page, listResult{Total: total, NextCursor: next})
	}
	all := slices.Collect(view.Visible(catalog.Model))
	page, next, err := catalog.Page(all, args.Cursor, cmp.Or(limit, defaultPage))
	if err != nil {
		return Result{}, err
	}
	return describe(view, page, listResult{Total: len(all), NextCursor: next})
}

func describe(view *catalog.View, page []*catalog.Skill, result listResult) (Result, error) {
	var b, marked strings.Builder
	if result.Total == 0 {
		b.WriteString("No skill matches.\n")
	} else {
		fmt.Fprintf(&b, "%d of %s:\n", len(page), text.Count(result.Total, "skill"))
	}
	check := view.Checker()
	result.Skills = make([]listedSkill, len(page))
	for i, s := range page {
		needs := check.Missing(s.Requires)
		result.Skills[i] = listedSkill{s.Name, text.Line(text.Shorten(s.Description, maxDescription)), needs.Names(), s.Trust() == catalog.Community}
		to := &b
		if row := &result.Skills[i]; row.Untrusted {
			to, row.Description = &marked, text.Defused(row.Description)
		}
		fmt.Fprintf(to, "- %s: %s", s.Name, result.Skills[i].Description)
		if marked.Len() > 0 { // two blocks lose the order
			fmt.Fprintf(to, " (number %d)", i+1)
		}
		if len(needs) > 0 {
			fmt.Fprintf(to, " (needs %s)", text.Line(needs.String()))
		}
		to.WriteByte('\n')
	}
	if marked.Len() > 0 {
		b.WriteString(text.Untrusted(catalog.UnreviewedDescriptions, marked.String()))
	}
	if result.NextCursor != "" {
		fmt.Fprintf(&b, "For more, call again with cursor %q.\n", result.NextCursor)
	}
	structured, err := json.Marshal(result)
	return Result{Text: b.String(), Structured: structured}, err
}
