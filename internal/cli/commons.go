package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app/config"
	"github.com/knack/knack/internal/learn/curator"
	"github.com/knack/knack/scan"
)

func (s *session) named(name string) api.NameInput {
	return api.NameInput{Scoped: s.scope(), Name: name}
}

func (s *session) printMoved(c *curator.Change) {
	s.line(span{bold, c.Name + ": "}, span{green, c.Status}, span{plain, "  " + s.short(c.Path)})
	s.printLeftBehind(c.LeftBehind)
	printWritten(s, c.Name, c.Scan, c.History)
}

func printWritten(s *session, name string, report *scan.Report, history int64) {
	if report != nil && report.Verdict != scan.Clean {
		printScanFindings(s.output, report, func(file string) string { return filepath.Join(name, file) })
	}
	if history != 0 {
		s.line(span{dim, fmt.Sprintf("To go back: knack undo %d", history)})
	}
}

func newPromote(s *session) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "promote NAME",
		Short: "Copy a skill into the commons",
		Long: `Copy a private skill into the commons, with its files, flags and trust, in place of any
of its name there. The private one stays. Agents read the commons if skills.scope is layered.`,
		Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			return show(ctx, s, api.Promote, api.PromoteInput{NameInput: s.named(args[0]), Force: force}, func(c *curator.Change) {
				if s.printMoved(c); s.app != nil && s.app.Config.Skills.Scope == config.Scoped {
					s.warn("no agent of this home reads the commons yet; for that, run: knack config set skills.scope layered")
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "promote it whatever the scan says")
	return cmd
}

func newForget(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "forget NAME", Short: "Remove a skill from the commons, and from nowhere else", Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			return show(ctx, s, api.Forget, s.named(args[0]), s.printMoved)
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
		RunE: s.run(func(ctx context.Context, args []string) error {
			shelf, err := tier.input(s)
			if err != nil {
				return err
			}
			return show(ctx, s, api.Restore, api.RestoreInput{NameInput: s.named(args[0]), Tier: shelf.Tier}, s.printMoved)
		}),
	})
}

func newPin(s *session, pinned bool) *cobra.Command {
	verb, short, route := "unpin", "End a skill's pin", api.Unpin
	if pinned {
		verb, short, route = "pin", "Keep a skill from the curator, and first in the index", api.Pin
	}
	return &cobra.Command{Use: verb + " NAME", Short: short, Args: arity(1, 1), ValidArgsFunction: s.completeNames,
		RunE: s.run(func(ctx context.Context, args []string) error {
			return show(ctx, s, route, s.named(args[0]), func(p api.Pinned) {
				s.line(span{bold, p.Name + ": "}, span{green, verb + "ned"})
			})
		}),
	}
}
