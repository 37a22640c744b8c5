package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/config"
	"github.com/knack/knack/internal/curator"
	"github.com/knack/knack/internal/install"
	"github.com/knack/knack/scan"
)

// moving adapts a command that moves one skill.
func (s *session) moving(move func(ctx context.Context, name string) (*curator.Change, error)) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, args []string) error {
		if _, err := s.open(); err != nil {
			return err
		}
		c, err := move(ctx, args[0])
		if err != nil {
			return err
		}
		if s.json {
			return printJSON(s.output, c)
		}
		s.line(span{bold, c.Name + ": "}, span{green, c.Status}, span{plain, "  " + s.short(c.Path)})
		if c.Scan != nil && c.Scan.Verdict != scan.Clean {
			printScanFindings(s.output, c.Scan, func(file string) string { return filepath.Join(c.Name, file) })
		}
		if c.History != 0 {
			s.line(span{dim, fmt.Sprintf("To go back: knack undo %d", c.History)})
		}
		return nil
	})
}

func newPromote(s *session) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "promote NAME",
		Short: "Copy a skill into the commons",
		Long: `Copy a private skill into the commons, with its files, flags and trust, in place of any
of its name there. The private one stays. Agents read the commons if skills.scope is layered.`,
		Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.moving(func(ctx context.Context, name string) (*curator.Change, error) {
			view, err := s.view(ctx)
			if err != nil {
				return nil, err
			}
			c, err := s.app.Promote(ctx, s.agent, view, name, install.Person, force)
			if err == nil && s.app.Config.Skills.Scope == config.Scoped {
				s.warn("no agent of this home reads the commons yet; for that, run: knack config set skills.scope layered")
			}
			return c, err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "promote it whatever the scan says")
	return cmd
}

func newForget(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "forget NAME", Short: "Remove a skill from the commons, and from nowhere else", Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.moving(func(ctx context.Context, name string) (*curator.Change, error) {
			c, err := s.app.Curator(ctx, s.agent, true, false)
			if err != nil {
				return nil, err
			}
			return c.Forget(ctx, name, install.Person)
		}),
	}
}

func newRestore(s *session) *cobra.Command {
	var tier tierChoice
	return tier.addFlag(&cobra.Command{
		Use:   "restore NAME",
		Short: "Bring back an archived skill",
		Long:  "Bring back the last archived skill of a name; 'knack list --all' shows them. A newer\nskill of that name is never overwritten.",
		Args:  arity(1, 1),
		RunE: s.moving(func(ctx context.Context, name string) (*curator.Change, error) {
			for _, tier := range []tierChoice{tier, cmp.Or(tier, "commons")} {
				c, err := tier.curator(ctx, s, false)
				if err != nil {
					return nil, err
				}
				if found, err := c.FindArchived(ctx, name); err != nil {
					return nil, err
				} else if found != nil {
					return c.Restore(ctx, found, install.Person)
				}
			}
			return nil, fmt.Errorf("no skill named %.80q is archived; 'knack list --all' shows those that are, and 'knack history' those that were removed", name)
		}),
	})
}

func newPin(s *session, pinned bool) *cobra.Command {
	verb, short := "unpin", "End a skill's pin"
	if pinned {
		verb, short = "pin", "Keep a skill from the curator, and first in the index"
	}
	return &cobra.Command{Use: verb + " NAME", Short: short, Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			a, err := s.open()
			if err != nil {
				return err
			}
			name, err := a.Pin(ctx, s.agent, args[0], pinned)
			if err != nil {
				return err
			}
			if s.json {
				return printJSON(s.output, struct {
					Name   string `json:"name"`
					Pinned bool   `json:"pinned"`
				}{name, pinned})
			}
			s.line(span{bold, name + ": "}, span{green, verb + "ned"})
			return nil
		}),
	}
}
