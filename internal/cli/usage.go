package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

func newUsage(s *session) *cobra.Command {
	var unused bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show which skills an agent loads, and which it never does",
		Long: `Show how often the agent has loaded each skill through knack, the most used first.
What a client reads from disk by itself is counted only with 'connect --hooks'.`,
		Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			rows, err := call(ctx, s, api.GetUsage, api.ScopedList{Scoped: s.scope()})
			if err != nil {
				return err
			}
			rows = slices.DeleteFunc(rows, func(r *api.Use) bool { return unused && r.Loads > 0 })
			if s.json {
				return printJSONList(s.output, len(rows), func(i int) *api.Use { return rows[i] })
			}
			printUsage(s, rows)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&unused, "unused", false, "show only the skills with no load on record")
	return cmd
}

func printUsage(s *session, rows []*api.Use) {
	lines, never := make([]skillRow, len(rows)), 0
	for i, r := range rows {
		lines[i] = skillRow{name: r.Name, tier: cmp.Or(r.Tier, "gone"), description: "never loaded"}
		if r.Loads == 0 {
			never++
		} else {
			lines[i].description = text.Count(int(r.Loads), "load") + ", last on " + r.LastUsed.Local().Format("2006-01-02 15:04")
		}
	}
	printRows(s.output, lines)
	if never > 0 {
		s.note(text.Count(never, "skill") + " never loaded through knack; what a client reads from disk by itself is counted only with 'connect --hooks'")
	}
}
