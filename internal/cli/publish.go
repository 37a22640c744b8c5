package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/author/publish"
	"github.com/knack/knack/internal/text"
)

type publishOptions struct {
	session *session
	publish.Options
}

func newPublish(s *session) *cobra.Command {
	opts := &publishOptions{session: s}
	cmd := &cobra.Command{
		Use:   "publish [DIR]",
		Short: "Release a repository of skills, with its manifests, index and tag",
		Long: `Validate and scan a repository's skills. Then write its plugin marketplaces and manifests and
its well-known index, commit those files, and tag the version. Nothing is pushed.

All of them come from the 'publish' section of knack.yaml, which the first run writes.`,
		Args: arity(0, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.Dir = "."
			if len(args) > 0 {
				opts.Dir = args[0]
			}
			return runPublish(ctx, opts)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Version, "version", "", "release this `VERSION`, such as 1.2.0, and set it in knack.yaml")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "check the skills and show the files, but change nothing")
	flags.BoolVar(&opts.NoTag, "no-tag", false, "write the files, but neither commit nor tag")
	flags.BoolVar(&opts.Force, "force", false, "publish skills that scan as dangerous")
	return cmd
}

func runPublish(ctx context.Context, opts *publishOptions) error {
	s := opts.session
	a, err := s.open()
	if err != nil {
		return err
	}
	opts.Limits = a.Limits()
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return err
	}
	opts.Policies, err = a.Gates.WithoutStore().PoliciesIn(dir)
	if err != nil {
		return err
	}

	report, err := publish.Run(ctx, opts.Options)
	if err != nil {
		return err
	}
	if err := printResult(s.output, report, printRelease); err != nil {
		return err
	}
	if report.State == publish.Refused || report.State == publish.Drafted {
		return errReported
	}
	return nil
}

func printRelease(out *output, report *publish.Report) {
	problems := 0
	for _, checked := range report.Skills {
		for _, problem := range checked.Problems {
			out.line(plain(checked.Path+": "), red("error"), plain(": "+problem))
			problems++
		}
	}
	for _, left := range report.LeftOut {
		out.line(dim("left out " + left.Path + ", which is " + left.Why))
	}
	for _, file := range report.Files {
		if file.Action != publish.Unchanged {
			out.linef("%-7s  %s", file.Action, file.Path)
		}
	}
	out.warnAll(report.Warnings)

	release := report.Name + " " + report.Version + ", with " + text.Count(len(report.Skills), "skill")
	switch report.State {
	case publish.Refused:
		out.line(bold("Nothing was published: " + text.Count(problems, "problem") + " to mend first"))
	case publish.Drafted:
		out.line(bold("Nothing was published yet."))
		out.linef("knack.yaml now has a description. It will replace the versions and authors in your manifests.")
		out.linef("Read it, and run 'knack publish' again.")
	case publish.Planned:
		out.line(bold("Would publish " + release + ". Nothing was changed."))
	case publish.Written:
		out.line(bold("Wrote the files of " + release))
	case publish.Current:
		out.line(bold("Already published as " + report.Tag + ": " + release))
	case publish.Published:
		out.line(bold("Tagged " + report.Tag + ": " + release))
		out.linef("Nothing was pushed. To release it, run: git push --follow-tags")
	}
}
