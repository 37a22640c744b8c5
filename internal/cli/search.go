package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type searchOptions struct {
	backend
	paging  api.Paging
	request api.SearchRequest
}

func newSearch(s *session) *cobra.Command {
	opts := &searchOptions{backend: s.reader(), paging: api.Paging{Limit: 10}}
	cmd := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Find skills by keywords, or by describing a task",
		Long: `Rank skills by their names, descriptions and procedures, as the model's tool list_skills
does. Skills that your taps and the bundled registry offer are included.

A QUERY of - is read from standard input. Put -- before a query that starts with -.`,
		Args: arity(1, unlimited),
		RunE: s.run(func(ctx context.Context, args []string) error {
			query, err := readQuery(args)
			if err != nil {
				return err
			}
			opts.request.Query = query
			if len(s.dirs) > 0 || s.refsFile != "" { // these flags mean "only these skills"
				opts.request.Installed = true
			}
			return runSearch(ctx, opts)
		}),
	}
	addPagingFlags(cmd, &opts.paging, "skills")
	cmd.Flags().BoolVarP(&opts.request.All, "all", "a", false, "include user-only skills, which the model cannot find")
	cmd.Flags().BoolVar(&opts.request.Installed, "installed", false, "search only the skills that the agent has")
	return s.readsSkills(cmd)
}

func runSearch(ctx context.Context, opts *searchOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	in := api.SearchInput{Scoped: opts.scope(), Paging: opts.paging, Body: opts.request}
	result, page, err := api.Search.CallPage(ctx, client, in)
	if err != nil {
		return err
	}

	out := opts.out
	out.warnAll(result.Warnings)
	if out.json {
		return printJSON(out, result.Matches)
	}
	if page.Total == 0 {
		out.note("no skill matches; try other words, or see all with: knack list")
		return nil
	}

	rows := make([]skillRow, len(result.Matches))
	for i, m := range result.Matches {
		rows[i] = skillRow{name: m.Name, tier: string(m.Tier), marks: bracketed(m.Marks), description: m.Description}
		if !m.Installed {
			rows[i].tier = "-"
			rows[i].marks = bracketed([]string{"not installed", "in " + m.Tap})
		}
		if m.Plugin {
			rows[i].marks = bracketed([]string{"plugin", "in " + m.Tap})
		}
	}
	printRows(out, rows)

	if out.columns > 0 && page.Next != "" {
		shown := fmt.Sprintf("%d of %s; --limit shows more", len(rows), text.Number(page.Total))
		if opts.paging.Offset == 0 {
			shown = "the best " + shown
		}
		out.line(dim(shown))
	}
	return nil
}

func readQuery(args []string) (string, error) {
	if len(args) > 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	const enough = 1 << 20 // more than a search reads, in any encoding
	data, err := io.ReadAll(io.LimitReader(os.Stdin, enough))
	if err != nil {
		return "", fmt.Errorf("cannot read the query from standard input: %w", err)
	}
	// The rest is drained, so that the program that writes it does not fail on a broken pipe.
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return "", fmt.Errorf("cannot read the query from standard input: %w", err)
	}

	query, _ := text.Decode(data)
	return query, nil
}
