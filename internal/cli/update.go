package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
)

func newUpdate(s *session) *cobra.Command {
	var opts install.Options
	var where placement
	var ours, theirs bool
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Update installed skills, and keep your edits",
		Long: `Fetch each skill from the source that it was installed from, merge your edits into
the new version, and scan the result. On a conflict the skill stays as it is.`,
		ValidArgsFunction: s.completeNames,
		RunE: s.manage(&where, func(ctx context.Context, m *install.Manager, args []string) error {
			if ours {
				opts.Prefer = tree.Ours
			} else if theirs {
				opts.Prefer = tree.Theirs
			}
			report, err := m.Update(ctx, args, opts)
			s.noteIfEmpty(report, err)
			return s.finishReport(ctx, report, opts.DryRun, err)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&opts.Force, "force", false, "accept a verdict of danger")
	flags.BoolVar(&opts.Prune, "prune", false, "remove skills that their source no longer has")
	flags.BoolVar(&ours, "ours", false, "in a conflict, keep your lines")
	flags.BoolVar(&theirs, "theirs", false, "in a conflict, take the source's lines; yours stay in history")
	cmd.MarkFlagsMutuallyExclusive("ours", "theirs")
	return where.addFlags(cmd)
}

func (s *session) noteIfEmpty(r *install.Report, err error) {
	if err == nil && len(r.Skills) == 0 {
		s.note("no skill here was installed by knack")
	}
}

func newOutdated(s *session) *cobra.Command {
	var where placement
	return where.addFlags(&cobra.Command{
		Use:               "outdated [NAME...]",
		Short:             "List the skills that have updates",
		Long:              "List what 'knack update' would change. Exits 1 if there is any, or if a source cannot be checked.",
		ValidArgsFunction: s.completeNames,
		RunE: s.manage(&where, func(ctx context.Context, m *install.Manager, args []string) error {
			report, err := m.Update(ctx, args, install.Options{DryRun: true})
			s.noteIfEmpty(report, err)
			checked := len(report.Skills)
			report.Skills = slices.DeleteFunc(report.Skills, func(o *install.Outcome) bool { return o.Status == install.Current })
			if err = s.finishReport(ctx, report, true, err); err == nil && len(report.Skills) > 0 {
				return errReported
			} else if err == nil && checked > 0 && !s.json {
				s.linef("All are up to date.")
			}
			return err
		}),
	})
}

func newVerify(s *session) *cobra.Command {
	var where placement
	return where.addFlags(&cobra.Command{
		Use:               "verify [NAME...]",
		Short:             "Check that installed skills are as they were installed",
		Long:              "Compare each installed skill, and its links, with its record. Uses no network, and exits 1\non any drift, and for a skill that is withheld as dangerous.\nWithout a name it also says which of an agent's skills you have edited.",
		ValidArgsFunction: s.completeNames,
		RunE: s.manage(&where, func(ctx context.Context, m *install.Manager, args []string) error {
			report, err := s.app.Verify(ctx, s.agent, m, args, where.global || where.library)
			s.noteIfEmpty(report, err)
			return s.finishReport(ctx, report, false, err)
		}),
	})
}
