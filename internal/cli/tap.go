package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/internal/install/source"
	"github.com/knack/knack/internal/text"
)

func newTap(s *session) *cobra.Command {
	var name string
	add := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Look names up in a repository of skills, or in a skills_registry.json",
		Args:  arity(1, 1),
		RunE: s.manage(nil, func(ctx context.Context, m *install.Manager, args []string) error {
			tap, count, err := m.AddTap(ctx, args[0], name)
			if err != nil {
				return err
			} else if s.json {
				return printJSON(s.output, tap)
			}
			s.linef("The tap %s offers %s.", tap.Name, text.Count(count, "skill"))
			return nil
		}),
	}
	add.Flags().StringVar(&name, "name", "", "call the tap by this `NAME`")
	list := s.manage(nil, func(ctx context.Context, m *install.Manager, _ []string) error { return printTaps(ctx, s, m) })
	cmd := &cobra.Command{Use: "tap", Short: "Choose where names are looked up", Args: arity(0, 0), RunE: list}
	cmd.AddCommand(add,
		&cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List taps, in the order that they are asked", Args: arity(0, 0), RunE: list},
		&cobra.Command{
			Use: "remove NAME|SOURCE", Aliases: []string{"rm"}, Short: "Forget a tap; its skills stay", Args: arity(1, 1),
			RunE: s.manage(nil, func(ctx context.Context, m *install.Manager, args []string) error {
				given := source.Redact(args[0])
				if removed, err := m.Gate.RemoveTap(ctx, m.Actor, given); err != nil {
					return err
				} else if !removed {
					return fmt.Errorf("there is no tap %.200q; 'knack tap list' shows them", given)
				} else if s.json {
					return printJSON(s.output, api.OK{OK: true})
				}
				s.line(span{bold, given + ": "}, span{green, "removed"})
				return nil
			}),
		})
	return cmd
}

func printTaps(ctx context.Context, s *session, m *install.Manager) error {
	taps, err := m.Store.Taps(ctx)
	if err != nil {
		return err
	} else if s.json {
		return printJSON(s.output, taps)
	}
	rows := make([]skillRow, len(taps))
	for i, t := range taps {
		rows[i] = skillRow{name: t.Name, description: t.Source}
	}
	if printRows(s.output, rows); len(taps) == 0 {
		s.note("there are no taps; add one with: knack tap add SOURCE")
	}
	return nil
}
