package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/knack/knack/internal/api"
	"github.com/knack/knack/internal/app"
	"github.com/knack/knack/internal/fleet/delivery"
	"github.com/knack/knack/internal/text"
)

func newFleetStatus(s *session) *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show how far each sandbox is behind, or with --agent one", Args: arity(0, 0),
		RunE: s.run(func(ctx context.Context, _ []string) (err error) {
			statuses := make([]delivery.Status, 1)
			if s.agentGiven {
				statuses[0], err = call(ctx, s, api.GetSandbox, s.scope())
			} else {
				statuses, err = call(ctx, s, api.ListSandboxes, api.Paging{})
			}
			if err != nil {
				return err
			} else if s.json {
				return printJSON(s.output, statuses)
			}
			if printStatuses(s, statuses); len(statuses) == 0 {
				s.note("no agent has a sandbox; 'knack agent set ID --sandbox BACKEND' gives one")
			}
			return nil
		}),
	}
}

func isFailing(status delivery.Status) bool { return status.Pending && status.Error != "" }

func printStatuses(s *session, statuses []delivery.Status) {
	var width int
	for _, status := range statuses {
		width = max(width, len(status.Agent))
	}
	for _, status := range statuses {
		verdict := span{green, "in sync"}
		takeIf(status.Pending, &verdict, span{yellow, "pending"})
		takeIf(isFailing(status), &verdict, span{red, "failing"})
		facts := fmt.Sprintf("  %s; revision %d wanted, %d delivered", text.Count(status.Skills, "skill"), status.Wanted, status.Delivered)
		takeIf(status.Node != "", &facts, facts+"; on "+status.Node)
		s.line(span{bold, pad(status.Agent, width)}, span{dim, pad(status.Backend, len("daytona")) + pad(status.State, len("starting"))}, verdict, span{plain, facts})
		if status.Error != "" {
			s.line(span{red, "  " + status.Error})
		}
		for _, note := range status.Notes {
			s.line(span{dim, "  " + note})
		}
	}
}

func newPull(s *session) *cobra.Command {
	var puller api.Puller
	var watch bool
	cmd := &cobra.Command{
		Use:   "pull",
		Short: "Inside a sandbox: fetch the agent's skills from a gateway",
		Long: `Make .knack/skills below the home hold exactly the agent's skills. The token in KNACK_TOKEN
decides the agent. Folders that knack did not put there are left alone. Files that the agent added
to a skill stay in it, or are moved to .knack-sync/kept, as are those that it changed.`,
		Args: arity(0, 0),
		RunE: s.interruptible(func(ctx context.Context, _ []string) (err error) {
			if puller.Client, err = s.api(); err != nil {
				return err
			}
			puller.Scoped = s.scope()
			if _, puller.UserHome = app.UserHomes(); watch {
				return keepPulling(ctx, s, &puller)
			}
			pulled, err := puller.Pull(ctx)
			if err != nil {
				return err
			}
			return printPulled(s, pulled)
		}),
	}
	cmd.Flags().BoolVar(&watch, "watch", false, "stay, and follow each change; with --json, print a value for each")
	cmd.Flags().StringVar(&puller.Home, "home", "", "pull into this `FOLDER`, and not the agent's home or yours")
	return cmd
}

// keepPulling outlasts any failure but that of its token.
func keepPulling(ctx context.Context, s *session, puller *api.Puller) error {
	const least, most = 250 * time.Millisecond, 15 * time.Second
	for wait, failure := least, "none yet"; ; {
		pulled, err := puller.Pull(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupt is how it ends
		} else if api.IsDenied(err) {
			return err
		}
		if err == nil {
			if len(pulled.Placed)+len(pulled.Removed) > 0 || failure != "" {
				err = cmp.Or(printPulled(s, pulled), s.flush())
			}
			if wait, failure = least, ""; err != nil {
				return err
			}
			continue
		}
		if failure != err.Error() {
			failure = err.Error()
			s.warn(failure + "; trying again")
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
			wait = min(2*wait, most)
		}
	}
}

func printPulled(s *session, p api.Pulled) error {
	if s.json {
		return printJSON(s.output, p)
	}
	for _, part := range []struct {
		verb  string
		paths []string
	}{{"moved to .knack-sync/kept", p.SetAside}, {"removed", p.Removed}, {"placed", p.Placed}} {
		for _, path := range part.paths {
			s.line(span{bold, path + ": "}, span{green, part.verb})
		}
	}
	for _, kept := range p.Kept {
		s.line(span{yellow, "kept what the agent wrote: "}, span{plain, filepath.Join(p.Path, kept)})
	}
	s.linef("%s has %s, at revision %d.", p.Path, text.Count(p.Skills, "skill"), p.Revision)
	return nil
}
