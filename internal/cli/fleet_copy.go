package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/text"
)

func newFleetCopy(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "copy",
		Short: "Copy this machine's installation into PostgreSQL and S3",
		Long: `Copy this machine's database, archives, agents' skills and commons into the empty database
at KNACK_DATABASE_URL and the bucket at KNACK_BLOB_URL. Each archive is read back and
checked by its digest. Nothing on this machine changes.

Stop 'knack serve' first, because changes made after the copy are not carried over.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) error {
			return runFleetCopy(ctx, s)
		}),
	}
}

func runFleetCopy(ctx context.Context, s *session) (err error) {
	to, err := s.open()
	if err != nil {
		return err
	}
	if !to.Shared() {
		return errors.New("set KNACK_DATABASE_URL and KNACK_BLOB_URL to where the installation should go")
	}

	// Without the environment's services, the same options open this machine's own files.
	from, err := app.Open(s.appOptions(nil))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()

	copied, err := from.CopyTo(ctx, to)
	if err != nil {
		return err
	}
	s.warnAll(copied.Notes)
	if s.json {
		return printJSON(s.output, copied)
	}

	rows := text.Count(int(copied.Rows), "row")
	archives := text.Count(copied.Archives, "archive")
	skills := text.Count(copied.Skills, "skill")
	s.linef("Copied %s, %s and %s of agents into %s.", rows, archives, skills, to.Where())
	return nil
}
