package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

type listOptions struct {
	backend
	paging api.Paging
	all    bool
	// givenFolders says that --dir has replaced the agent's own folders, the commons among them.
	givenFolders bool
}

func newList(s *session) *cobra.Command {
	opts := &listOptions{backend: s.reader()}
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
	cmd.Flags().BoolVarP(&opts.all, "all", "a", false, "include archived skills and hidden same-name skills")
	addPagingFlags(cmd, &opts.paging, "skills")
	return s.readsSkills(cmd)
}

func runList(ctx context.Context, opts *listOptions) error {
	in := api.LibraryInput{Scoped: opts.scope(), Paging: opts.paging, All: opts.all}
	library, err := call(ctx, opts.backend, api.GetLibrary, in)
	if err != nil {
		return err
	}

	out := opts.out
	out.warnAll(library.Warnings)
	if out.json {
		return printJSONList(out, library.Skills)
	}

	printLibrary(out, library)
	if library.Commons != "" && !opts.givenFolders {
		out.line(dim(out.short("The commons is " + library.Commons)))
	}
	return nil
}

func printLibrary(out *output, library api.Library) {
	if library.Matching == 0 {
		out.note("no skills here; start one with: knack new NAME")
		return
	}

	rows := make([]skillRow, len(library.Skills))
	marked := 0
	for i, s := range library.Skills {
		rows[i] = skillRow{name: s.Name, tier: string(s.Tier), marks: bracketed(s.Marks), description: s.Description}
		if len(s.Marks) > 0 {
			marked++
		}
	}
	printRows(out, rows)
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
	out.line(dim(summary))
}
