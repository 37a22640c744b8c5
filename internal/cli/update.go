package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
)

type updateOptions struct {
	backend
	request      api.UpdateSkillsRequest
	where        placement
	ours, theirs bool

	reject, unreject bool
	tester           *changeTester
}

func newUpdate(s *session) *cobra.Command {
	opts := &updateOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "update [NAME...]",
		Short: "Update installed skills, and keep your edits",
		Long: `Fetch each skill from the source that it was installed from, merge your edits into
the new version, and scan the result. On a conflict the skill stays as it is, and
'knack merge' lets you settle it by hand. A rejected version is taken only if you name the skill.`,
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.request.Names = args
			return runUpdate(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.request.DryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&opts.request.Force, "force", false, "accept updates that the scan finds dangerous")
	flags.BoolVar(&opts.request.Prune, "prune", false, "remove skills that their source no longer has")
	flags.BoolVar(&opts.ours, "ours", false, "in a conflict, keep your lines")
	flags.BoolVar(&opts.theirs, "theirs", false, "in a conflict, take the source's lines; yours stay in history")
	flags.BoolVar(&opts.request.Keep, "keep", false, "keep skills that their source no longer has, as your own")
	flags.StringVar(&opts.request.To, "to", "", "make the named skill follow this `REF`: a range, a tag or a branch")
	flags.BoolVar(&opts.reject, "reject", false, "turn the named skills' newest versions down instead")
	flags.BoolVar(&opts.unreject, "unreject", false, "offer the named skills' rejected versions again")
	addAcceptSignerFlag(cmd, &opts.request.AcceptSigner)
	cmd.MarkFlagsMutuallyExclusive("ours", "theirs", "reject", "unreject")
	cmd.MarkFlagsMutuallyExclusive("prune", "keep", "to", "reject", "unreject")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "reject", "unreject")
	opts.tester = newChangeTester(s, cmd)
	cmd.MarkFlagsMutuallyExclusive("test", "reject", "unreject")
	return opts.where.addFlags(cmd)
}

func runUpdate(ctx context.Context, opts *updateOptions) error {
	if err := opts.tester.checkFlags(); err != nil {
		return err
	}
	if opts.reject {
		return rejectUpdates(ctx, opts)
	}
	if opts.unreject {
		return unrejectUpdates(ctx, opts)
	}

	request := opts.request
	request.Placement = opts.where.request()
	switch {
	case opts.ours:
		request.Prefer = tree.Ours
	case opts.theirs:
		request.Prefer = tree.Theirs
	}

	var report api.Outcomes
	var err error
	if opts.tester.wanted {
		report, err = opts.tester.update(ctx, opts.backend, request)
	} else {
		report, err = opts.update(ctx, request)
	}
	if err != nil {
		return err
	}
	noteIfEmpty(opts.out, report)
	return printOutcomes(opts.out, report, request.DryRun)
}

// update sends a request, and puts its questions to the person.
func (b backend) update(ctx context.Context, request api.UpdateSkillsRequest) (api.Outcomes, error) {
	client, err := b.client()
	if err != nil {
		return api.Outcomes{}, err
	}
	return b.converse(ctx, func(said answers) (api.Outcomes, error) {
		request.Dialogue = said.Dialogue
		return api.UpdateSkills.Call(ctx, client, api.UpdateSkillsInput{Scoped: b.scope(), Body: request})
	})
}

func noteIfEmpty(out *output, report api.Outcomes) {
	if len(report.Skills) == 0 {
		out.note("no skill here was installed by knack")
	}
}

func newOutdated(s *session) *cobra.Command {
	opts := &namesOptions{backend: s.changer()}
	return opts.where.addFlags(&cobra.Command{
		Use:   "outdated [NAME...]",
		Short: "List the installed skills that have updates",
		Long: "List what 'knack update' would change. Exits 1 if there is an update,\n" +
			"or if a source cannot be checked. A rejected version is listed, and does not count.\n" +
			"Nor does a version beyond a skill's range or pin, which 'knack update NAME --to' moves to.",
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.names = args
			return runOutdated(ctx, opts)
		}),
	})
}

func runOutdated(ctx context.Context, opts *namesOptions) error {
	client, err := opts.client()
	if err != nil {
		return err
	}
	request := api.UpdateSkillsRequest{Placement: opts.where.request(), Names: opts.names, DryRun: true}
	report, err := api.UpdateSkills.Call(ctx, client, api.UpdateSkillsInput{Scoped: opts.scope(), Body: request})
	if err != nil {
		return err
	}
	noteIfEmpty(opts.out, report)

	checked := len(report.Skills)
	isCurrent := func(o *install.Outcome) bool { return o.Status == install.Current && o.Newer == nil }
	report.Skills = slices.DeleteFunc(report.Skills, isCurrent)
	err = printOutcomes(opts.out, report, true)
	if err != nil {
		return err
	}

	isWanted := func(o *install.Outcome) bool { return o.Status != install.Current && !o.Rejected }
	if slices.ContainsFunc(report.Skills, isWanted) {
		return errReported
	}
	if checked > 0 && len(report.Skills) == 0 && !opts.out.json {
		opts.out.linef("All are up to date.")
	}
	return nil
}
