package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/text"
)

// tierOptions are the options of a command whose only flag is --tier.
type tierOptions struct {
	backend
	tier tierChoice
}

func newCuratorStatus(s *session) *cobra.Command {
	opts := &tierOptions{backend: s.backend()}
	return opts.tier.addFlag(&cobra.Command{
		Use:   "status",
		Short: "Show the curator's last run, next run and snapshots",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runCuratorStatus(ctx, opts)
		}),
	})
}

func runCuratorStatus(ctx context.Context, opts *tierOptions) error {
	shelf, err := opts.tier.input(opts.scope())
	if err != nil {
		return err
	}
	return show(ctx, opts.backend, api.GetCurator, shelf, printCuratorStatus)
}

func newCuratorPause(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "pause",
		Short: "Pause the curator's scheduled runs for the agent",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runCuratorPause(ctx, s.backend())
		}),
	}
}

func runCuratorPause(ctx context.Context, b backend) error {
	return show(ctx, b, api.Pause, b.scope(), printCuratorStatus)
}

func newCuratorResume(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "resume",
		Short: "Resume the curator's scheduled runs for the agent",
		Args:  arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) error {
			return runCuratorResume(ctx, s.backend())
		}),
	}
}

func runCuratorResume(ctx context.Context, b backend) error {
	return show(ctx, b, api.Resume, b.scope(), printCuratorStatus)
}

func printCuratorStatus(out *output, status api.CuratorStatus) {
	out.warnAll(status.Notes)
	row := func(label, format string, args ...any) {
		out.line(bold(pad(label, len("Snapshots"))), plain(fmt.Sprintf(format, args...)))
	}

	row("Folder", "%s, of the agent %s", out.short(status.Path), status.Agent)
	row("Skills", "%d active, %d stale, %d archived; the curator may change %d",
		status.Active, status.Stale, status.Archived, status.Eligible)

	if last := status.LastRun; last == nil {
		row("Last run", "None yet.")
	} else {
		row("Last run", "%s %s, %s, with %s; see: knack curator report %d",
			localMinute(last.Time), last.Kind, last.Status, text.Count(len(last.Actions), "action"), last.ID)
	}
	row("Next run", "%s", cmp.Or(status.Waiting, "It is due."))

	label := "Snapshots"
	for _, snapshot := range status.Snapshots {
		row(label, "%d  %s  %s", snapshot.ID, localMinute(snapshot.Time), snapshot.Reason)
		label = ""
	}
}
