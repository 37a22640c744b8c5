package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/install"
)

type mergeOptions struct {
	backend
	name   string
	server string
	to     string
	where  placement

	acceptSigner string

	finish, abort, resolved, force bool
}

func newMerge(s *session) *cobra.Command {
	opts := &mergeOptions{backend: s.changer()}
	cmd := &cobra.Command{
		Use:   "merge NAME",
		Short: "Merge an update that conflicts with your edits, by hand",
		Long: `Copy each file in which an update conflicts with your edits to a folder in knack's home,
with git's conflict markers, beside your version, theirs and the base. Edit the copies, and
run the command again with --continue. Until then the skill stays as it is.

If you have already merged the update in the skill's own folder, use --resolved.`,
		Args:              arity(1, 1),
		ValidArgsFunction: s.completeNames,
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.name = args[0]
			opts.server = s.server
			return runMerge(ctx, opts)
		}),
	}

	flags := cmd.Flags()
	flags.BoolVar(&opts.finish, "continue", false, "scan the merged files, and update the skill with them")
	flags.BoolVar(&opts.abort, "abort", false, "throw the merged files away")
	flags.BoolVar(&opts.resolved, "resolved", false, "update, and keep the skill's conflicting files as they are now")
	flags.BoolVar(&opts.force, "force", false, "accept a result that the scan finds dangerous")
	flags.StringVar(&opts.to, "to", "", "merge the move to this `REF`: a range, a tag or a branch")
	addAcceptSignerFlag(cmd, &opts.acceptSigner)
	cmd.MarkFlagsMutuallyExclusive("continue", "abort", "resolved")
	return opts.where.addFlags(cmd)
}

func runMerge(ctx context.Context, opts *mergeOptions) error {
	if opts.resolved {
		return markResolved(ctx, opts)
	}

	folder, err := mergeFolderFor(opts.server, opts.scope().Agent, opts.name)
	if err != nil {
		return err
	}
	merge, err := folder.read()
	switch {
	case opts.abort && !errors.Is(err, errNoMerge):
		return abortMerge(opts, folder)
	case errors.Is(err, errNoMerge) && !opts.finish && !opts.abort:
		return startMerge(ctx, opts, folder)
	case err != nil:
		return fmt.Errorf("%s: %w", opts.name, err)
	case opts.finish:
		return finishMerge(ctx, opts, folder, merge)
	}

	opts.out.note("this merge is already under way, and its files were left as they are")
	return printResult(opts.out, merge, printMerge)
}

// conflicts fails unless the skill's update conflicts.
func (opts *mergeOptions) conflicts(ctx context.Context) (api.Conflicts, error) {
	in := api.ConflictsInput{NameInput: opts.named(opts.name), Global: opts.where.global, Library: opts.where.library}
	in.To = opts.to
	found, err := call(ctx, opts.backend, api.GetConflicts, in)
	switch {
	case err != nil || len(found.Files) > 0:
		return found, err
	case found.Update == nil || found.Update.Status == install.Current:
		return found, fmt.Errorf("%s is up to date, so there is nothing to merge", opts.name)
	case found.Update.Error != "":
		return found, fmt.Errorf("%s: %s", opts.name, found.Update.Error)
	}
	return found, fmt.Errorf("the update of %s does not conflict with your edits; run: knack update %[1]s", opts.name)
}

func startMerge(ctx context.Context, opts *mergeOptions, folder mergeFolder) error {
	conflicts, err := opts.conflicts(ctx)
	if err != nil {
		return err
	}
	merge, err := folder.write(conflicts, opts.where.request(), opts.to)
	if err != nil {
		return err
	}
	return printResult(opts.out, merge, printMerge)
}

func abortMerge(opts *mergeOptions, folder mergeFolder) error {
	if err := folder.remove(); err != nil {
		return err
	}
	return printResult(opts.out, api.OK{OK: true}, func(out *output, _ api.OK) {
		out.line(bold(opts.name+": "), plain("the merge is thrown away, and the skill is as it was"))
	})
}

func finishMerge(ctx context.Context, opts *mergeOptions, folder mergeFolder, merge pendingMerge) error {
	resolutions, err := folder.resolutions(merge)
	if err != nil {
		return err
	}
	opts.to = merge.To
	report, err := opts.settle(ctx, merge.Placement, merge.Fingerprint, resolutions)
	if err != nil {
		return err
	}

	isUnfinished := func(o *install.Outcome) bool { return o.Error != "" }
	if report.Err() == nil && !slices.ContainsFunc(report.Skills, isUnfinished) {
		return errors.Join(printOutcomes(opts.out, report, false), folder.remove())
	}
	err = printOutcomes(opts.out, report, false)
	opts.out.note("your merge is kept in " + string(folder) + "; to start again, copy what you need, and use --abort")
	return err
}

func markResolved(ctx context.Context, opts *mergeOptions) error {
	conflicts, err := opts.conflicts(ctx)
	if err != nil {
		return err
	}

	var resolutions []api.Resolution
	for _, file := range conflicts.Files {
		resolutions = append(resolutions, api.Resolution{Path: file.Path, Take: tree.TakeCurrent})
	}
	report, err := opts.settle(ctx, opts.where.request(), conflicts.Update.Fingerprint, resolutions)
	if err != nil {
		return err
	}
	return printOutcomes(opts.out, report, false)
}

// settle makes the update, if it is still the one that the resolutions are for.
func (opts *mergeOptions) settle(
	ctx context.Context, where api.Placement, fingerprint string, resolutions []api.Resolution,
) (api.Outcomes, error) {
	return opts.update(ctx, api.UpdateSkillsRequest{
		Placement:   where,
		Names:       []string{opts.name},
		Force:       opts.force,
		To:          opts.to,
		Fingerprint: fingerprint,
		Resolutions: resolutions,

		AcceptSigner: opts.acceptSigner,
	})
}

func printMerge(out *output, merge pendingMerge) {
	for _, file := range merge.Files {
		out.line(red("conflict: "), bold(file.Path), dim(" ("+file.Kind+")"))
		out.line(plain("  merge in  " + out.short(file.Merged)))
		for _, side := range [][2]string{{"mine    ", file.Ours}, {"theirs  ", file.Theirs}, {"base    ", file.Base}} {
			if side[1] != "" {
				out.line(dim("  " + side[0] + "  " + out.short(side[1])))
			}
		}
	}
	out.linef("Edit each file to merge in, copy a side over it, or delete it to delete the skill's file.")
	out.linef("Then run this command again with --continue, or with --abort. Until then %s stays as it is.", merge.Name)
}
