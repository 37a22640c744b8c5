package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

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
	Query string `json:"query,omitempty"`
	// Limit is a float because some models write an integer as 10.0.
	Limit  float64 `json:"limit,omitempty"`
	Cursor string  `json:"cursor,omitempty" jsonschema:"The nextCursor of the previous page."`
}

type listResult struct {
	Skills     []listedSkill `json:"skills"`
	Total      int           `json:"total"`
	NextCursor string        `json:"nextCursor,omitempty"`
}

type listedSkill struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Missing     []string `json:"missing,omitempty"`
	Untrusted   bool     `json:"untrusted,omitempty"` // an unreviewed third party wrote the description
}

var (
	listResultSchema = schemaOf[listResult]()
	listSchema       = schemaOf[listArgs](func(properties map[string]*jsonschema.Schema) {
		properties["query"].Description = "Keywords, or the whole task. The best match comes first. " +
			"Without it, skills come in name order."
		properties["limit"].Type = "integer"
		properties["limit"].Description = fmt.Sprintf(
			"How many to return, at most %d. The default is %d with a query and %d without.",
			maxPage, defaultMatches, defaultPage)
	})
)

func listTool(c *catalog.Catalog) Tool {
	return Tool{
		Name: ListSkills,
		Description: "Search or page through all skills, including those that the index has no room for. " +
			"Use it when no listed skill fits the task.",
		InputSchema:  listSchema(),
		OutputSchema: new(listResultSchema()),
		ReadOnly:     true,
		Call:         typed(c, callList),
	}
}

func callList(ctx context.Context, view *catalog.View, args listArgs) (Result, error) {
	if args.Limit < 0 {
		return Result{}, fault.Invalidf("limit cannot be negative")
	}
	limit := int(min(args.Limit, maxPage))

	if strings.TrimSpace(args.Query) != "" {
		page, total, next, err := view.SearchPage(ctx, args.Query, args.Cursor, cmp.Or(limit, defaultMatches))
		if err != nil {
			return Result{}, err
		}
		return describePage(view, page, total, next)
	}

	all := slices.Collect(view.Visible(catalog.Model))
	page, next, err := catalog.Page(all, args.Cursor, cmp.Or(limit, defaultPage))
	if err != nil {
		return Result{}, err
	}
	return describePage(view, page, len(all), next)
}

// describePage lists the trusted skills first, and then the unreviewed ones in a marked block.
func describePage(view *catalog.View, page []*catalog.Skill, total int, nextCursor string) (Result, error) {
	var answer, untrusted strings.Builder
	if total == 0 {
		answer.WriteString("No skill matches.\n")
	} else {
		fmt.Fprintf(&answer, "%d of %s:\n", len(page), text.Count(total, "skill"))
	}

	checker := view.Checker()
	rows := make([]listedSkill, len(page))
	for i, s := range page {
		needs := checker.Missing(s.Requires)
		row := listedSkill{
			Name:        s.Name,
			Description: text.Line(text.Shorten(s.Description, maxDescription)),
			Missing:     needs.Names(),
			Untrusted:   s.Trust() == catalog.Community,
		}
		block := &answer
		if row.Untrusted {
			block = &untrusted
			row.Description = text.Defused(row.Description)
		}
		rows[i] = row

		fmt.Fprintf(block, "- %s: %s", row.Name, row.Description)
		if untrusted.Len() > 0 { // from here on, the two blocks no longer show the ranking
			fmt.Fprintf(block, " (number %d)", i+1)
		}
		if len(needs) > 0 {
			fmt.Fprintf(block, " (needs %s)", text.Line(needs.String()))
		}
		block.WriteByte('\n')
	}

	if untrusted.Len() > 0 {
		answer.WriteString(text.Untrusted(catalog.UnreviewedDescriptions, untrusted.String()))
	}
	if nextCursor != "" {
		fmt.Fprintf(&answer, "For more, call again with cursor %q.\n", nextCursor)
	}
	return resultOf(answer.String(), listResult{Skills: rows, Total: total, NextCursor: nextCursor})
}
