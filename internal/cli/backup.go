package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/fleet/backup"
	"github.com/knack/knack/internal/text"
	"github.com/knack/knack/internal/text/fault"
)

type backupOptions struct {
	session             *session
	file, saveTo        string
	force, allowMissing bool
	dryRun              bool
}

func newBackup(s *session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Back up an installation to one file, or restore it",
		Args:  arity(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(acts(anywhere, newBackupCreate(s)), acts(hereOnly, newBackupRestore(s)))
	return cmd
}

func newBackupCreate(s *session) *cobra.Command {
	opts := &backupOptions{session: s}
	cmd := &cobra.Command{
		Use:   "create FILE",
		Short: "Write the database, the stored versions and the folders of skills to FILE",
		Long: `Write one consistent backup to FILE, which is a tar.gz. Servers may keep running.

It is of the installation in KNACK_HOME, or of KNACK_DATABASE_URL and KNACK_BLOB_URL if
those are set. With --server and an admin token, the gateway makes it and sends it here.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.file = args[0]
			return runBackupCreate(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.force, "force", false, "replace FILE, once the new backup is whole")
	cmd.Flags().BoolVar(&opts.allowMissing, "allow-missing", false, "go on if the installation has lost an archive")
	return cmd
}

func runBackupCreate(ctx context.Context, opts *backupOptions) error {
	s := opts.session
	if opts.file == "" || opts.file == "-" {
		return usagef("name a file for the backup, such as knack.tar.gz")
	}
	client, err := s.apiClient()
	if err != nil {
		return err
	}
	draft, err := backup.NewDraft(opts.file, opts.force)
	if err != nil {
		return err
	}
	defer draft.Discard()

	summary, err := client.CreateBackup(ctx, draft, opts.allowMissing)
	if err != nil {
		return err
	}
	summary.File = opts.file
	if len(summary.Missing) > 0 {
		s.warn("the backup lacks what the installation has lost: " + text.ShortList(summary.Missing, 3))
	}
	return printResult(s.output, summary, func(out *output, summary backup.Summary) {
		out.linef("Wrote %s (%s), with %s.", summary.File, text.Size(summary.Bytes), describeBackup(summary))
	})
}

func describeBackup(summary backup.Summary) string {
	return "the database, " + text.Count(summary.Archives, "archive") + " and " + text.Count(summary.Files, "file")
}

func newBackupRestore(s *session) *cobra.Command {
	opts := &backupOptions{session: s}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Check a backup, and then make the installation what it holds",
		Long: `Check all of the backup in FILE, and then restore it to KNACK_HOME, or to KNACK_DATABASE_URL
and KNACK_BLOB_URL if those are set. Servers may keep running, and follow within a second.

If that replaces anything, knack asks first, and saves the present state as another backup.
Restore that one to go back. Tokens that were revoked here stay revoked.`,
		Args: arity(1, 1),
		RunE: s.interruptible(func(ctx context.Context, args []string) error {
			opts.file = args[0]
			return runBackupRestore(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "check the backup, and say what it would replace")
	cmd.Flags().StringVar(&opts.saveTo, "save-to", "", "save the present state in this `FILE`, and not in the home")
	return cmd
}

func runBackupRestore(ctx context.Context, opts *backupOptions) (err error) {
	s := opts.session
	b, err := backup.Open(ctx, opts.file)
	if err != nil {
		return err
	}
	defer b.Close()

	s.readOnly = true
	a, err := s.open()
	if err != nil {
		return err
	}
	target, release, err := a.RestoreTarget(b, version())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	target.SaveTo = opts.saveTo

	plan, err := backup.PlanRestore(ctx, b, target)
	if err != nil {
		return err
	}
	if !s.json {
		printRestorePlan(s.output, plan, target.Database.Where())
	}
	if opts.dryRun {
		return printResult(s.output, &backup.Restored{Plan: *plan, Notes: []string{}}, printRestoredBackup)
	}

	agreed := s.yes || plan.NeedsYes() && s.confirm(ctx, "Restore it? The present state is saved first.")
	restored, err := backup.Restore(ctx, b, target, agreed)
	if errors.Is(err, backup.ErrNotAgreed) {
		return fault.Hintf(err, "give --yes to go on; the present state is then saved first")
	}
	if err != nil {
		return err
	}
	s.warnAll(restored.Notes)
	return printResult(s.output, restored, printRestoredBackup)
}

func printRestorePlan(out *output, plan *backup.Plan, database string) {
	out.linef("%s is sound. It is from %s, with %s.",
		plan.Backup.File, localMinute(plan.Backup.Created), describeBackup(plan.Backup))
	if plan.ReplacesDatabase {
		out.linef("  replaces all that is in %s", out.short(database))
	}
	printPlannedFiles(out, "renames the damaged", plan.Damaged)
	printPlannedFiles(out, "replaces", plan.ReplacedFiles)
	printPlannedFiles(out, "removes", plan.RemovedFiles)
}

func printPlannedFiles(out *output, verb string, files []string) {
	const mostShown = 10

	for _, file := range files[:min(len(files), mostShown)] {
		out.linef("  %s %s", verb, out.short(file))
	}
	if len(files) > mostShown {
		out.linef("  and %s more, which --dry-run --json lists", text.Number(len(files)-mostShown))
	}
}

func printRestoredBackup(out *output, restored *backup.Restored) {
	if !restored.Done {
		out.linef("This was a dry run, and nothing was changed.")
		return
	}

	out.linef("Restored %s.", restored.Backup.File)
	if restored.StillRevoked > 0 {
		out.linef("Left out %s that had been revoked since.", text.Count(int(restored.StillRevoked), "token"))
	}
	if restored.SavedTo != "" {
		out.line(dim("To go back: knack backup restore " + text.ShellWord(restored.SavedTo)))
	}
}
