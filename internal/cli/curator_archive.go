package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/learn/curator"
)

type curatorArchiveOptions struct {
	backend
	tier   tierChoice
	paging api.Paging
	name   string
	id     string
}

func newCuratorArchive(s *session) *cobra.Command {
	opts := &curatorArchiveOptions{backend: s.backend()}
	cmd := &cobra.Command{
		Use:   "archive [NAME]",
		Short: "List the archived skills, or print one",
		Long: `List the archived skills, or those of one name, with each one's ID, and when and why it
was archived. With a name and --id, print that skill's SKILL.md.`,
		Args: arity(0, 1),
		RunE: s.run(func(ctx context.Context, args []string) error {
			opts.name = optionalArg(args)
			return runCuratorArchive(ctx, opts)
		}),
	}
	addArchiveIDFlag(cmd, &opts.id)
	addPagingFlags(cmd, &opts.paging, "skills")
	return opts.tier.addFlag(cmd)
}

func addArchiveIDFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "id", "", "among archived skills of one name, choose the one with this `ID`")
}

func runCuratorArchive(ctx context.Context, opts *curatorArchiveOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	if opts.id == "" {
		in := api.ArchiveInput{ShelfInput: shelf, Paging: opts.paging, Name: opts.name}
		return show(ctx, opts.backend, api.ListArchive, in, printArchived)
	}

	if opts.name == "" {
		return usagef("--id needs the skill's name as well")
	}
	named := api.ArchivedName{NameInput: opts.named(opts.name), Tier: shelf.Tier, ID: opts.id}
	printDocument := func(out *output, stored *api.StoredSkill) { out.block(stored.Document) }
	return show(ctx, opts.backend, api.GetArchived, api.ArchivedInput{ArchivedName: named}, printDocument)
}

func printArchived(out *output, archived []curator.ArchivedSkill) {
	if len(archived) == 0 {
		out.note("no such skill is archived")
	}
	for _, s := range archived {
		out.line(bold(s.Name), dim(" (ID "+s.ID+")"), plain("  "+s.Description))

		when := "at an unknown time"
		if !s.Archived.IsZero() {
			when = localMinute(s.Archived)
		}
		if s.Reason != "" {
			when += ": " + s.Reason
		}
		out.line(dim("  archived " + when))
	}
}
