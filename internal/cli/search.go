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
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/source"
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
list_skills does, together with those that taps and the bundled registry offer.
A QUERY of - is read from standard input. Put -- before one that starts with -.`,
		Args: arity(1, -1),
		RunE: s.run(func(ctx context.Context, args []string) error { return runSearch(ctx, s, args, opts) }),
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
	Tap         string       `json:"tap,omitempty"`
	Source      string       `json:"source,omitempty"`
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
	var offers []source.Offer
	if !opts.installed && len(s.dirs) == 0 && s.refsFile == "" {
		if offers, err = s.offers(ctx); err != nil {
			return err
		}
	}
	found, total, err := install.Search(ctx, view, offers, query, who, opts.limit)
	if err != nil {
		return err
	}
	check := view.Checker()
	if s.json {
		return printJSONList(s.output, len(found), func(i int) searchRow { return searchRowOf(found[i], check) })
	}
	if total == 0 {
		s.note("no skill matches; try other words, or see all with: knack list")
	}
	rows := make([]skillRow, len(found))
	for i, f := range found {
		if f.Skill != nil {
			rows[i] = rowOf(f.Skill, check)
		} else {
			rows[i] = skillRow{f.Name, "-", "[not installed; in " + f.Offer.Tap + "] ", f.Description}
		}
	}
	if printRows(s.output, rows); s.columns > 0 && total > len(found) {
		s.line(span{dim, fmt.Sprintf("the best %d of %s; --limit shows more", len(found), text.Number(total))})
	}
	return nil
}

// offers tells of each tap that does not answer.
func (s *session) offers(ctx context.Context) ([]source.Offer, error) {
	if !s.app.HasStore() {
		return source.Bundled(), nil
	}
	m, err := s.manager(ctx)
	if err != nil {
		s.warn("no tap was searched: " + err.Error())
		return source.Bundled(), ctx.Err()
	}
	offers, unreachable := m.Offers(ctx)
	for _, err := range unreachable {
		s.warn(err.Error())
	}
	return offers, ctx.Err()
}

func searchRowOf(f install.Found, check *catalog.Checker) searchRow {
	row := searchRow{Name: f.Name, Description: f.Description, Missing: []string{}}
	row.Score = math.Ceil(f.Score*1000) / 1000 // upwards, so that no match has 0
	if sk := f.Skill; sk != nil {
		row.Installed, row.Tier, row.Path, row.Missing = true, sk.Tier, sk.Location(), check.Missing(sk.Requires).Names()
	} else {
		row.Tap, row.Source = f.Offer.Tap, source.Redact(f.Offer.Spec.String())
	}
	return row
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
