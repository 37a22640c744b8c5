package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/fleet"
	"github.com/knack/knack/internal/text"
)

type fleetMigrateOptions struct {
	backend
	request api.MigrateRequest
}

func newFleetMigrateBlob(s *session) *cobra.Command {
	opts := &fleetMigrateOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "migrate-blob",
		Short: "Store linked skills as archives, and remove their links to folders",
		Args:  arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runFleetMigrateBlob(ctx, opts)
		}),
	}
	cmd.Flags().BoolVar(&opts.request.Apply, "apply", false, "make the change; without this flag, only preview it")
	return cmd
}

func runFleetMigrateBlob(ctx context.Context, opts *fleetMigrateOptions) error {
	migration, err := call(ctx, opts.backend, api.MigrateBlob, api.MigrateInput{Body: &opts.request})
	if err != nil {
		return err
	}
	if err := printResult(opts.out, migration, printMigration); err != nil {
		return err
	}
	if len(migration.MissingFile)+len(migration.Errors) > 0 {
		return errReported
	}
	return nil
}

func printMigration(out *output, migration *fleet.Migration) {
	for _, done := range migration.Migrated {
		out.line(bold(done.ID+": "), green("migrated"), dim(" ("+text.Size(int64(done.Size))+")"))
	}
	for _, missing := range migration.MissingFile {
		out.line(bold(missing.ID+": "), red("missing"), plain(" at "+missing.Path))
	}
	for _, failed := range migration.Errors {
		out.line(bold(failed.ID+": "), red("failed"), plain(": "+failed.Error))
	}

	total := text.Count(migration.Totals.Total, "skill")
	if migration.Apply {
		out.linef("Migrated %d of %s.", migration.Totals.Migrated, total)
		return
	}
	for _, linked := range migration.WouldMigrate {
		out.line(bold(linked.ID+": "), plain("would be migrated from "+linked.Path))
	}
	out.linef("A dry run: --apply would migrate %d of %s.", migration.Totals.WouldMigrate, total)
}
