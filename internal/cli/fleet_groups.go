package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
)

func newFleetGroups(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "groups",
		Short: "List the groups of agents, and their assignments",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return show(ctx, s.backend(), api.ListGroups, api.Paging{}, printGroups)
		}),
	}
}

func printGroups(out *output, groups []fleet.AgentGroup) {
	if len(groups) == 0 {
		out.note("there are no groups; 'knack agent set ID --groups NAME' makes one")
		return
	}

	rows := make([]skillRow, len(groups))
	for i, group := range groups {
		facts := []string{text.Count(group.Members, "agent")}
		if len(group.On) > 0 {
			facts = append(facts, "on: "+strings.Join(group.On, ", "))
		}
		if len(group.Off) > 0 {
			facts = append(facts, "off: "+strings.Join(group.Off, ", "))
		}
		rows[i] = skillRow{name: group.Name, description: strings.Join(facts, "; ")}
	}
	printRows(out, rows)
}
