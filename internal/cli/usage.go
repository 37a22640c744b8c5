package cli

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/store"
	"github.com/knack/knack/internal/text"
)

type usageRow struct {
	Name     string       `json:"name"`
	Tier     string       `json:"tier,omitempty"` // none if the agent no longer has the skill
	Loads    int64        `json:"loads"`
	LastUsed time.Time    `json:"lastUsed,omitzero"`
	Versions []versionUse `json:"versions"` // the last used first
}

type versionUse struct {
	Digest   string    `json:"digest"`
	Loads    int64     `json:"loads"`
	LastUsed time.Time `json:"lastUsed"`
}

func newUsage(s *session) *cobra.Command {
	var unused bool
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show which skills an agent loads, and which it never does",
		Long: `Show how often the agent has loaded each skill through knack, the most used first.
What a client reads from disk by itself is counted only with 'connect --hooks'.`,
		Example: "  knack usage\n  knack usage --unused --agent ops",
		Args:    arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			rows, err := usageRows(ctx, s)
			if err != nil {
				return err
			}
			rows = slices.DeleteFunc(rows, func(r *usageRow) bool { return unused && r.Loads > 0 })
			if s.json {
				return printJSONList(s.output, len(rows), func(i int) *usageRow { return rows[i] })
			}
			printUsage(s, rows)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&unused, "unused", false, "show only the skills with no load on record")
	return s.readsSkills(cmd)
}

func usageRows(ctx context.Context, s *session) ([]*usageRow, error) {
	view, err := s.wholeView(ctx)
	if err != nil {
		return nil, err
	}
	var loads []store.Loads
	if s.app.Loads.HasStore() {
		db, err := s.app.Loads.Store(ctx)
		if err != nil {
			return nil, err
		}
		if loads, err = db.Loads(ctx, s.agent, 0, math.MaxInt64); err != nil {
			return nil, err
		}
	}
	var rows []*usageRow
	byName := map[string]*usageRow{}
	rowFor := func(name string) *usageRow {
		if byName[name] == nil {
			byName[name] = &usageRow{Name: name, Versions: []versionUse{}}
			rows = append(rows, byName[name])
		}
		return byName[name]
	}
	for _, sk := range view.Skills {
		rowFor(sk.Name).Tier = string(sk.Tier)
	}
	for _, l := range loads {
		row := rowFor(l.Name)
		row.Versions = append(row.Versions, versionUse{l.Digest, l.Times, l.Last})
		row.Loads, row.LastUsed = row.Loads+l.Times, row.Versions[0].LastUsed
	}
	slices.SortFunc(rows, func(a, b *usageRow) int { return cmp.Or(cmp.Compare(b.Loads, a.Loads), cmp.Compare(a.Name, b.Name)) })
	return rows, nil
}

func printUsage(s *session, rows []*usageRow) {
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
