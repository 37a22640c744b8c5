package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type listOptions struct {
	reader
	paging api.Paging
	all    bool
	// givenFolders says that --dir has replaced the agent's own folders, the commons among them.
	givenFolders bool
}

func newList(s *session) *cobra.Command {
	opts := &listOptions{reader: s.reader()}
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the agent's skills",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			opts.givenFolders = len(s.dirs) > 0
			return runList(ctx, opts)
		}),
	}
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "include shadowed and archived skills")
	addPagingFlags(cmd, &opts.paging, "skills")
	return s.readsSkills(cmd)
}

func runList(ctx context.Context, opts *listOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	in := api.LibraryInput{Scoped: opts.scope(), Paging: opts.paging, All: opts.all}
	library, err := api.GetLibrary.Call(ctx, client, in)
	if err != nil {
		return err
	}

	out := opts.out
	out.warnAll(library.Warnings)
	if out.json {
		return printJSONList(out, len(library.Skills), func(i int) api.Row { return library.Skills[i] })
	}

	printLibrary(out, library)
	if library.Commons != "" && !opts.givenFolders {
		out.line(span{dim, out.short("The commons is " + library.Commons)})
	}
	return nil
}

func printLibrary(out *output, library api.Library) {
	if library.Matching == 0 {
		out.note("no skills here; start one with: knack new NAME")
		return
	}

	rows := make([]skillRow, len(library.Skills))
	for i, s := range library.Skills {
		rows[i] = skillRow{name: s.Name, tier: string(s.Tier), marks: bracketed(s.Marks), description: s.Description}
	}
	marked := printRows(out, rows)
	if out.columns == 0 {
		return
	}

	summary := text.Count(library.Matching, "skill")
	if len(rows) < library.Matching {
		summary = text.Number(len(rows)) + " of " + summary
	}
	if marked > 0 {
		summary += fmt.Sprintf("; 'knack why NAME' explains the %d with a note", marked)
	}
	out.line(span{dim, summary})
}

// A skillRow is one line of a list.
type skillRow struct{ name, tier, marks, description string }

func bracketed(marks []string) string {
	if len(marks) == 0 {
		return ""
	}
	return "[" + strings.Join(marks, "; ") + "] "
}

// printRows returns how many have a note.
func printRows(o *output, rows []skillRow) (marked int) {
	const widestName = 36
	nameWidth, tierWidth := 0, 0
	for _, r := range rows {
		nameWidth, tierWidth = max(nameWidth, min(cells(r.name), widestName)), max(tierWidth, len(r.tier))
	}
	for _, r := range rows {
		name, tier := pad(r.name, nameWidth), pad(r.tier, tierWidth)
		if r.marks != "" {
			marked++
		}
		o.line(span{bold, name}, span{dim, tier}, span{yellow, r.marks}, span{plain, o.fit(r.description, cells(name+tier+r.marks))})
	}
	return marked
}
