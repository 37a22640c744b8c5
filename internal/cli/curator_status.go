package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

func curatorStatus(s *session, tier *tierChoice) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, _ []string) error {
		in, err := tier.input(s)
		if err != nil {
			return err
		}
		return show(ctx, s, api.GetCurator, in, func(status api.CuratorStatus) { printCuratorStatus(s, status) })
	})
}

func pausing(s *session, route *api.Route[api.Scoped, api.CuratorStatus]) func(*cobra.Command, []string) error {
	return s.run(func(ctx context.Context, _ []string) error {
		return show(ctx, s, route, s.scope(), func(status api.CuratorStatus) { printCuratorStatus(s, status) })
	})
}

func printCuratorStatus(s *session, status api.CuratorStatus) {
	for _, note := range status.Notes {
		s.warn(note)
	}
	row := func(label, format string, args ...any) {
		s.line(span{bold, pad(label, len("Snapshots"))}, span{plain, fmt.Sprintf(format, args...)})
	}
	const minute = "2006-01-02 15:04"
	row("Shelf", "%s, of the agent %s", s.short(status.Path), status.Agent)
	row("Skills", "%d active, %d stale, %d archived; it may touch %d", status.Active, status.Stale, status.Archived, status.Eligible)
	if last := status.LastRun; last == nil {
		row("Last run", "None yet.")
	} else {
		row("Last run", "%s %s, %s, with %s; see: knack curator report %d", last.Time.Local().Format(minute), last.Kind, last.Status, text.Count(len(last.Actions), "action"), last.ID)
	}
	row("Next run", "%s", cmp.Or(status.Waiting, "It is due."))
	for i, snap := range status.Snapshots {
		label := ""
		takeIf(i == 0, &label, "Snapshots")
		row(label, "%d  %s  %s", snap.ID, snap.Time.Local().Format(minute), snap.Reason)
	}
}
