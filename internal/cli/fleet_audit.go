package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/storage/store"
)

type fleetAuditOptions struct {
	backend
	paging api.Paging
}

func newFleetAudit(s *session) *cobra.Command {
	opts := &fleetAuditOptions{backend: s.backend(), paging: api.Paging{Limit: 100}}
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show who changed what, newest first",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runFleetAudit(ctx, opts)
		}),
	}
	addPagingFlags(cmd, &opts.paging, "changes")
	return cmd
}

func runFleetAudit(ctx context.Context, opts *fleetAuditOptions) error {
	return show(ctx, opts.backend, api.Audit, opts.paging, func(out *output, events []store.Event) {
		for _, event := range events {
			when := event.Time.Local().Format(time.DateTime)
			out.line(dim(when+"  "), plain(pad(event.Actor, 16)), bold(event.Action), plain(" "+event.Detail))
		}
	})
}
