package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/catalog"
	"github.com/knack/knack/internal/text"
)

type searchOptions struct {
	limit          int
	all, installed bool
}

func newSearch(s *session) *cobra.Command {
	var opts searchOptions
	cmd := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Find skills by keywords or by a whole task",
		Long: `Rank skills by their names, descriptions and procedures, as the model's
list_skills does. A QUERY of - is read from standard input. Put -- before a
query that starts with a hyphen.`,
		Example: "  knack search rotate api keys\n  knack search --limit 3 - < task.md",
		Args:    arity(1, -1),
		RunE:    s.run(func(ctx context.Context, args []string) error { return runSearch(ctx, s, args, opts) }),
	}
	cmd.Flags().IntVarP(&opts.limit, "limit", "n", 10, "show at most `N` skills")
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "include user-only skills, which the model cannot find")
	cmd.Flags().BoolVar(&opts.installed, "installed", false, "search only the skills that the agent has")
	return s.readsSkills(cmd)
}

type searchRow struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Score       float64      `json:"score"`
	Installed   bool         `json:"installed"`
	Tier        catalog.Tier `json:"tier,omitempty"`
	Path        string       `json:"path,omitempty"`
	Missing     []string     `json:"missing"`
}

func runSearch(ctx context.Context, s *session, args []string, opts searchOptions) error {
	if opts.limit < 1 {
		return usagef("--limit must be at least 1")
	}
	query, err := readQuery(args)
	if err != nil {
		return err
	}
	view, err := s.wholeView(ctx)
	if err != nil {
		return err
	}
	who := catalog.Model
	if opts.all {
		who = catalog.Person
	}
	matches, total, err := view.Search(ctx, query, who, opts.limit)
	if err != nil {
		return err
	}
	check := view.Checker()
	if s.json {
		return printJSONList(s.output, len(matches), func(i int) searchRow {
			m := matches[i]
			score := math.Ceil(m.Score*1000) / 1000 // upwards, so that no match has 0
			return searchRow{m.Name, m.Description, score, true, m.Tier, m.Location(), check.Missing(m.Requires).Names()}
		})
	}
	if total == 0 {
		s.note("no skill matches; try other words, or see all with: knack list")
		return nil
	}
	skills := make([]*catalog.Skill, len(matches))
	for i, m := range matches {
		skills[i] = m.Skill
	}
	if printSkills(s.output, skills, check); s.columns > 0 && total > len(matches) {
		s.line(span{dim, fmt.Sprintf("the best %d of %s; --limit shows more", len(matches), text.Number(total))})
	}
	return nil
}

func readQuery(args []string) (string, error) {
	if len(args) > 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	const enough = 1 << 20 // more than a search reads, in any encoding
	data, err := io.ReadAll(io.LimitReader(os.Stdin, enough))
	if err == nil {
		_, err = io.Copy(io.Discard, os.Stdin)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the query from standard input: %w", err)
	}
	query, _ := text.Decode(data)
	return query, nil
}
